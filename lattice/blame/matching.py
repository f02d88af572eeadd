"""Decides which edit wrote each line that a change adds.

An edit is compared with the file as stretches of lines, so that `}` or `return err` counts only beside the
lines that it was written with. An edit made since the file's previous commit needs little proof. An older
one, as after a squash, needs more: most of what it wrote must reach the file now, for the first time.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from msgspec import Struct

from lattice.blame.alignment import OPENING_BYTES, Pair, shared_stretches
from lattice.blame.changes import Change
from lattice.blame.edits import Edit

CLOCK_SKEW = 60_000
"""How many milliseconds an edit may seem to be later than its commit."""
_COMMON_BYTES = 16
"""A line or a stretch with shorter keys could be anyone's."""
_BLOCK_BYTES = 100
"""A few lines, which two people seldom write alike."""
TELLING_BYTES = 6
"""A line with a shorter key says nothing by itself."""


class _Claim(Struct, gc=False):
    """A stretch that an edit shares with the file, of `size` bytes."""

    edit: Edit
    pairs: list[Pair]
    size: int


def made_before(edits: list[Edit], change: Change) -> list[Edit]:
    """Returns those of `edits`, oldest first, that are undated or came before the change was committed."""
    latest = change.commit.committed + CLOCK_SKEW if change.commit else math.inf
    return edits[: bisect_right(edits, latest, key=attrgetter("time"))]


class Matching:
    """Matches one change against `edits`, oldest first.

    `since` is the time of the file's previous commit. `committed_after` gives the keys of the lines that
    the file had in its first commits after a time.
    """

    def __init__(
        self,
        change: Change,
        edits: Sequence[Edit],
        since: int,
        committed_after: Callable[[int], set[bytes]] = lambda time: set(),
    ) -> None:
        self._change = change
        self._edits = edits
        self._committed_after = committed_after
        latest = change.commit.authored + CLOCK_SKEW if change.commit else math.inf
        self._recent = [edit for edit in edits if edit.time and since <= edit.time <= latest]

    def writers(self, wanted: Collection[int]) -> dict[int, Edit]:
        """Returns the edit that wrote each of the `wanted` added lines, for those that any did."""
        claims = [claim for edit in self._recent for claim in self._proven_recent(edit)]
        writers = self._settle(claims)
        _add_empty_lines(writers, self._change)
        unexplained = self._change.around([number for number in wanted if number not in writers])
        if left := [number for number in unexplained - writers.keys() if self._change.new[number]]:
            older = [claim for edit in self._older_like(left) for claim in self._proven_older(edit)]
            writers = self.replacers(left) | self._settle(older) | writers
            claims += older
        self._add_common_lines(writers, claims)
        if not self._change.old_keys:
            self._add_stranded_lines(writers)
        _add_empty_lines(writers, self._change)
        return {number: writers[number] for number in wanted if number in writers}

    def removers(self) -> dict[int, Edit]:
        """Returns the edit that removed each of the long lines that the change removes."""
        by_key = {
            key: edit for edit in self._recent for key in edit.removed_keys if len(key) >= _COMMON_BYTES
        }
        old = self._change.old
        return {number: by_key[old[number]] for number in self._change.removed if old[number] in by_key}

    def _is_late(self, edit: Edit) -> bool:
        """Whether an edit came after the commit was first made. An amend may have taken it in even so."""
        commit = self._change.commit
        return commit is not None and edit.time > commit.authored + CLOCK_SKEW

    def _was_there(self, key: bytes) -> bool:
        change = self._change
        return key in change.old_keys or (len(key) >= _COMMON_BYTES and key in change.old_unwrapped)

    def _proven_recent(self, edit: Edit) -> list[_Claim]:
        """Returns a recent edit's claims, if enough of it is found. A person may have rewritten much."""
        claims = list(self._claims(edit, is_recent=True))
        found = {key for claim in claims for key in self._written(claim)}
        size = _size(found)
        if found == edit.added_keys or size >= _BLOCK_BYTES:
            return claims
        return claims if size >= _COMMON_BYTES and 4 * size >= _size(found | self._expected(edit)) else []

    def _older_like(self, numbers: list[int]) -> list[Edit]:
        """Returns the edits, other than the recent ones, with a line that begins like one of `numbers`."""
        new = self._change.new
        keys = {new[number] for number in numbers if len(new[number]) >= TELLING_BYTES}
        if len(self._edits) == len(self._recent) or not (keys := keys - self._change.old_keys):
            return []
        openings, recent = {key[:OPENING_BYTES] for key in keys}, set(self._recent)
        return [edit for edit in self._edits if not (edit in recent or openings.isdisjoint(edit.openings))]

    def _proven_older(self, edit: Edit) -> list[_Claim]:
        """Returns an older edit's claims, if it arrives only now and does not just share a few lines."""
        unspent = edit.added_keys - self._change.old_keys
        likely = [
            key for key in unspent if key[:OPENING_BYTES] in self._change.openings or len(key) < OPENING_BYTES
        ]
        no_leftover = min(_BLOCK_BYTES, _size(edit.added_keys) / 2)
        if _size(likely) < no_leftover or not (claims := list(self._claims(edit, is_recent=False))):
            return []
        found = unspent.intersection(key for claim in claims for key in self._written(claim))
        if _size(found) < no_leftover:
            return []
        expected = self._expected(edit) - self._committed_after(edit.time)
        found &= expected
        enough = max(_COMMON_BYTES, no_leftover, min(6 * _BLOCK_BYTES, _size(expected) / 2))
        if found != edit.added_keys and _size(found) < enough:
            return []
        return [claim for claim in claims if not expected.isdisjoint(self._written(claim))]

    def _expected(self, edit: Edit) -> set[bytes]:
        """Returns the keys that an edit should bring: not those the file had, nor those removed since."""
        later = self._edits[self._edits.index(edit) + 1 :]
        standing = edit.added_keys.difference(*(each.removed_keys for each in later))
        return {key for key in standing if not self._was_there(key)}

    def _claims(self, edit: Edit, *, is_recent: bool) -> Iterator[_Claim]:
        for pairs in shared_stretches(edit.text, self._change.text):
            size = sum(len(pair.key) for pair in pairs)
            if size >= _COMMON_BYTES or self._is_all_of(edit, pairs, is_recent=is_recent):
                yield _Claim(edit, pairs, size)

    def _is_all_of(self, edit: Edit, pairs: list[Pair], *, is_recent: bool) -> bool:
        """Whether a stretch is a whole edit, however short. An older one must also replace the same line."""
        is_whole = sum(len(pair.source) for pair in pairs) == len(edit.text.keys)
        return is_whole and (is_recent or not self._change.removed_keys.isdisjoint(edit.removed_keys))

    def _written(self, claim: _Claim) -> Iterator[bytes]:
        """Yields the keys of the lines in a claim that both the edit and the change add."""
        edit = claim.edit
        for pair in claim.pairs:
            if not self._change.added.isdisjoint(pair.target):
                yield from (edit.keys[number] for number in pair.source if number in edit.added)

    def _settle(self, claims: list[_Claim]) -> dict[int, Edit]:
        """Gives each line to the best claim on it. Each line of an edit explains at most one of the file."""
        firsts: dict[str, Edit] = {}
        for claim in claims:
            firsts.setdefault(claim.edit.stored.path, claim.edit)

        def rank(claim: _Claim) -> tuple[int, ...]:
            edit, time = claim.edit.stored, claim.edit.time
            # A file that is written again in full repeats what earlier edits put there.
            overwrote = time if edit.is_whole_file and firsts[edit.path] is not claim.edit else 0
            doubts = self._is_late(claim.edit), edit.is_abandoned, overwrote
            return *doubts, -claim.size, not claim.edit.is_local, -time

        writers: dict[int, Edit] = {}
        used: set[tuple[Edit, int]] = set()
        for claim in sorted(claims, key=rank):
            for pair in claim.pairs:
                if not claim.edit.added.isdisjoint(pair.source) and (claim.edit, pair.source[0]) not in used:
                    used.add((claim.edit, pair.source[0]))
                    for number in self._change.added.intersection(pair.target):
                        writers.setdefault(number, claim.edit)
        return writers

    def replacers(self, wanted: Collection[int]) -> dict[int, Edit]:
        """Finds the recent edits that replaced part of a line, or the same text in many lines.

        Undoing such an edit must give a line that the change removed, or that another edit wrote.
        """
        if not self._recent:
            return {}
        earlier = self._change.removed_keys.union(*(edit.added_keys for edit in self._recent))
        keys = {number: self._change.new[number] for number in wanted}
        return {
            number: edit
            for edit in self._recent
            for old, new in edit.cut_ends
            for number, key in keys.items()
            if new in key and len(key) >= TELLING_BYTES
            if not earlier.isdisjoint((key.replace(new, old), key.replace(new, old, 1)))
        }

    def _add_stranded_lines(self, writers: dict[int, Edit]) -> None:
        """Finds the short lines of a new file that a later edit cut off from those they were written with.

        The proof is that the conversation which wrote the line beside one had already written it there.
        """
        new = self._change.new
        numbers = [number for number in sorted(self._change.added) if new[number]]
        for beside, number in [*pairwise(numbers), *pairwise(reversed(numbers))]:
            if number in writers or beside not in writers or len(new[number]) < TELLING_BYTES:
                continue
            later = writers[beside]
            for edit in reversed(self._recent):
                is_earlier = edit.stored.slot == later.stored.slot and edit.stored.id < later.stored.id
                if is_earlier and not edit.stored.is_abandoned:
                    if new[number] in edit.removed_keys:
                        break
                    if new[number] in edit.added_keys:
                        writers[number] = edit
                        break

    def _add_common_lines(self, writers: dict[int, Edit], claims: list[_Claim]) -> None:
        """Gives an edit the short lines in its stretches that it took for old ones, but git for new."""
        unwritten = self._change.added - writers.keys()
        for claim in claims:
            gaps = [pair for pair in claim.pairs if pair.target[0] in unwritten]
            if gaps and any(writers.get(pair.target[0]) is claim.edit for pair in claim.pairs):
                for pair in gaps:
                    is_repeated = len(pair.key) < _COMMON_BYTES and claim.edit.is_repeated(pair.source[0])
                    if is_repeated or not pair.key.strip(b"{}[]"):
                        writers.setdefault(pair.target[0], claim.edit)


def _size(keys: Collection[bytes]) -> int:
    return sum(map(len, keys))


def _add_empty_lines(writers: dict[int, Edit], change: Change) -> None:
    """Gives added lines with an empty key to the edit beside them, unless someone else's line is too."""
    for gap in empty_runs(change):
        around = [number for number in (gap.start - 1, gap.stop) if number in change.added]
        if around and all(number in writers for number in around):
            latest = max((writers[number] for number in around), key=lambda edit: edit.time)
            writers.update(dict.fromkeys(gap, latest))


def empty_runs(change: Change) -> list[range]:
    """Returns the runs of added lines that are blank, or hold only what a key leaves out."""
    runs: list[range] = []
    for number in sorted(number for number in change.added if not change.new[number]):
        first = runs.pop().start if runs and runs[-1].stop == number else number
        runs.append(range(first, number + 1))
    return runs
