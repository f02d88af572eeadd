"""Follows a file's lines back through history to the edits that wrote them."""

import re
from collections.abc import Collection, Iterator

from lattice.blame.attribution import Attribution
from lattice.blame.changes import Change, commit_diffs, unquoted_path, working_diff
from lattice.blame.checkout import Checkout
from lattice.blame.edits import Edit
from lattice.blame.moves import former_places

_ENTRY = re.compile(rb"(?m)^(\w{40,64}) (\d+) (\d+) (\d+)\n(?:.*\n)*?(?:previous \w+ (.*)\n)?filename (.*)\n")
_MOST_MOVES = 20
"""How many times a line is followed to a former place."""


class Tracer:
    """Finds the edits behind lines. `is_cut_off` says whether a shallow clone hid the history of any."""

    def __init__(self, attribution: Attribution) -> None:
        self._attribution = attribution
        self._checkout = attribution.checkout
        self.is_cut_off = False

    def on_disk(self, path: str, content: bytes, wanted: Collection[int]) -> dict[int, Edit]:
        """Returns the edit that wrote each of the `wanted` lines of a file as it is now, counted from 0."""
        head = self._checkout.commit("HEAD")
        committed = self._checkout.file(head.id, path) if head else None
        diff, kept = working_diff(head, path, committed or b"", content)
        writers: dict[int, Edit] = {}
        if head and (old := {number: kept[number] for number in wanted if number in kept}):
            found = self._in_commit(head.id, path, set(old.values()), 0)
            writers = {number: found[former] for number, former in old.items() if former in found}
        if new := diff.added.intersection(wanted):
            if head:
                self._attribution.read_history(head.id, [path])
            writers |= self._in_change(Change(self._checkout, diff, content), new, 0)
        return writers

    def _in_commit(self, tip: str, path: str, wanted: set[int], moves: int) -> dict[int, Edit]:
        """Returns the edit behind each of the `wanted` lines of a file as of the commit `tip`."""
        origins: dict[tuple[str, str], dict[int, int]] = {}
        paths = {path}
        since = self._attribution.earliest_commit
        for commit_id, names, numbers in _git_blame(self._checkout, tip, path, wanted, since):
            origins.setdefault((commit_id, names[0]), {}).update(numbers)
            paths.update(names)
        self._attribution.read_history(tip, paths)
        commits = [self._checkout.require_commit(name) for name in dict.fromkeys(name for name, _ in origins)]
        commits = [commit for commit in commits if commit.committed >= since]
        writers: dict[int, Edit] = {}
        for diff in commit_diffs(self._checkout, commits, paths):
            if diff.commit and (numbers := origins.get((diff.commit.id, diff.path), {})):
                self.is_cut_off |= bool(diff.commit.parents) and not diff.parent
                found = self._in_change(Change(self._checkout, diff), set(numbers.values()), moves)
                writers |= {number: found[former] for number, former in numbers.items() if former in found}
        return writers

    def _in_change(self, change: Change, wanted: set[int], moves: int) -> dict[int, Edit]:
        """Returns the edit behind each of the `wanted` lines that a change added."""
        matching = self._attribution.matching(change)
        writers = matching.writers(wanted) if matching else {}
        if change.parent and moves < _MOST_MOVES and (left := wanted - writers.keys()):
            writers |= self._before_change(change, change.parent, left, moves + 1)
        if left := wanted - writers.keys():
            writers |= self._attribution.writers_elsewhere(change, left)
        return writers

    def _before_change(self, change: Change, parent: str, wanted: set[int], moves: int) -> dict[int, Edit]:
        """Returns the edits behind the lines that a change only moved or reformatted."""
        places = former_places(change, wanted, self._attribution.other_sources(change, wanted))
        writers: dict[int, Edit] = {}
        for path in sorted({path for path, _ in places.values()}):
            numbers = {number: former for number, (source, former) in places.items() if source == path}
            keys = change.keys_before(path)
            if self._attribution.may_have_written(
                change, path, [keys[former] for former in numbers.values()]
            ):
                found = self._in_commit(parent, path, set(numbers.values()), moves)
                writers |= {number: found[former] for number, former in numbers.items() if former in found}
        return writers


def _git_blame(
    checkout: Checkout, tip: str, path: str, wanted: set[int], since: int
) -> Iterator[tuple[str, list[str], dict[int, int]]]:
    """Yields runs of lines: the commit that added them, and the file's names in it and before it.

    The third item maps each line's number now to its number in that commit. The search ends at the
    first commit before the time `since`.
    """
    options = ("--incremental", "-w", "--no-textconv", "--no-ignore-revs-file")
    limits = (f"--max-age={since // 1000}", f"-L{min(wanted) + 1},{max(wanted) + 1}")
    output = checkout.git("blame", *options, *limits, tip, "--", path)
    for commit, former, first, count, previous, name in _ENTRY.findall(output):
        pairs = ((int(first) - 1 + step, int(former) - 1 + step) for step in range(int(count)))
        if numbers := {number: then for number, then in pairs if number in wanted}:
            yield commit.decode(), [unquoted_path(name), unquoted_path(previous or name)], numbers
