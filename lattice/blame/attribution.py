"""Picks the edits that a change is matched against, and the files that its lines may have come from."""

from collections.abc import Collection
from operator import attrgetter

from lattice.blame.alignment import OPENING_BYTES
from lattice.blame.changes import Change, commit_times
from lattice.blame.checkout import Checkout
from lattice.blame.edits import Edit, EditFinder
from lattice.blame.matching import CLOCK_SKEW, TELLING_BYTES, Matching, made_before
from lattice.blame.places import Places, endings
from lattice.cache.build import Cache
from lattice.cache.tables.edits import Edits

_BLOCK_LINES = 3
"""How many long lines must match before an edit to a file of another name is looked at."""
_NEXT_COMMITS = 3
"""An edit that is committed at all is nearly always in one of its file's next few commits."""


class Attribution:
    """Joins one checkout to the edits in a cache."""

    def __init__(self, cache: Cache, checkout: Checkout) -> None:
        table = cache.table(Edits)
        self.checkout = checkout
        self.earliest_commit = max(table.earliest_time() - CLOCK_SKEW, 0)
        """No edit can be in a commit that was made before this time."""
        self._places = Places(checkout, table)
        self._finder = EditFinder(table, self._places)
        self._edits: dict[str, list[Edit]] = {}
        self._commit_times: dict[str, dict[str, int]] = {}

    def edits_to(self, path: str) -> list[Edit]:
        """Returns the edits to a file, oldest first."""
        if path not in self._edits:
            named = self._finder.named_like(path)
            self._edits[path] = [edit for edit in named if self._places.is_file(edit.stored, path)]
        return self._edits[path]

    def read_history(self, tip: str, paths: Collection[str]) -> None:
        """Learns when the files were committed, up to `tip`. One walk serves all their changes."""
        unread = {path for path in paths if path not in self._commit_times and self.edits_to(path)}
        if unread:
            since = min(edit.time for path in unread for edit in self.edits_to(path))
            self._commit_times |= commit_times(self.checkout, tip, unread, since)

    def matching(self, change: Change) -> Matching | None:
        """Returns the change's matching against the edits to its file, or None if there were none by then."""
        edits = made_before(self.edits_to(change.path), change)
        if change.old_path != change.path:
            under_old_name = made_before(self.edits_to(change.old_path), change)
            edits = sorted(under_old_name + edits, key=attrgetter("time"))
        if not edits:
            return None
        earlier = self._earlier_commits(change)
        since = max((time for time, _, _ in earlier), default=0)
        if change.commit and change.commit.parents and not change.parent:
            since = change.commit.committed  # A shallow clone cannot tell, so no edit counts as recent.
        return Matching(change, edits, since, lambda time: self._committed_after(earlier, time))

    def _earlier_commits(self, change: Change) -> list[tuple[int, str, str]]:
        """Returns the time, id and path of each commit of the file before the change, oldest first."""
        commit = change.commit
        return sorted(
            (time, name, path)
            for path in {change.old_path, change.path}
            for name, time in self._commit_times.get(path, {}).items()
            if not commit or (name != commit.id and time <= commit.authored)
        )

    def _committed_after(self, commits: list[tuple[int, str, str]], time: int) -> set[bytes]:
        """Returns the keys of a file's lines in the commits that would have taken in an edit at `time`."""
        following = [(name, path) for authored, name, path in commits if authored >= time - 1000]
        return set().union(*(self.checkout.keys(name, path) for name, path in following[:_NEXT_COMMITS]))

    def writers_elsewhere(self, change: Change, wanted: Collection[int]) -> dict[int, Edit]:
        """Finds the lines that edits since the parent commit wrote without naming the file.

        They replaced text in many files at once, or wrote a file that was renamed before it was committed.
        """
        parent = self.checkout.commit(change.parent) if change.parent else None
        since = parent.authored if parent else 0

        def in_time(edits: list[Edit]) -> list[Edit]:
            timely = (edit for edit in made_before(edits, change) if edit.time >= since)
            return [edit for edit in timely if self._places.is_from_project(edit.stored)]

        writers = {}
        if sweeping := in_time(self._finder.named_like("*")):
            writers = Matching(change, sweeping, since).replacers(wanted)
        blocks = in_time(
            self._finder.writing([change.new[number] for number in change.around(wanted)], _BLOCK_LINES)
        )
        if strays := [edit for edit in blocks if not _is_in_own_file(edit, change)]:
            # With `since` beyond every edit, each must give the fuller proof that is asked of older ones.
            writers |= Matching(change, strays, since=2**63).writers(wanted)
        return {number: edit for number, edit in writers.items() if number in wanted}

    def other_sources(self, change: Change, wanted: Collection[int]) -> list[str]:
        """Returns the other files from which the change may have moved lines that an agent wrote."""
        keys = list({change.new[number] for number in change.around(wanted)} - change.old_keys)
        own = {edit for path in (change.path, change.old_path) for edit in self.edits_to(path)}
        found = [edit for edit in made_before(self._finder.writing(keys, 1), change) if edit not in own]
        sources = {
            logged: [name for name in endings(logged) if change.keys_before(name)]
            for logged in {edit.stored.path for edit in found}
        }
        paths = {name for names in sources.values() for name in names}
        homeless = (edit for edit in found if not sources[edit.stored.path])
        if change.commit and any(
            len(edit.added_keys.intersection(keys)) >= _BLOCK_LINES for edit in homeless
        ):
            # The edit's file has been renamed since, so all that the commit touched are tried.
            paths.update(self.checkout.changed_files(change.commit))
        return sorted(paths - {change.path, change.old_path})

    def may_have_written(self, change: Change, path: str, keys: list[bytes]) -> bool:
        """Whether an edit before the change may have written lines with these keys, in any file."""
        edits = made_before(self.edits_to(path), change)
        telling = {key for key in keys if len(key) >= TELLING_BYTES}
        openings = {key[:OPENING_BYTES] for key in telling}
        texts = (b"".join(edit.keys) for edit in edits if not openings.isdisjoint(edit.openings))
        if any(key in text for text in texts for key in telling):
            return True
        return bool(made_before(self._finder.writing(keys, 1), change))


def _is_in_own_file(edit: Edit, change: Change) -> bool:
    """Whether the file that an edit named has half of its lines, before the change or after it."""
    for path in endings(edit.stored.path):
        for keys in (change.keys_before(path), change.keys_after(path)):
            if 2 * len(edit.added_keys.intersection(keys)) >= len(edit.added_keys):
                return True
    return False
