"""Decides which edit wrote each line that a change adds.

An edit is compared with the file as stretches of lines, so that `}` or `return err` counts only beside the
lines that it was written with. An edit made since the file's previous commit needs little proof. An older
one, as after a squash, needs more: most of what it wrote must reach the file now, for the first time.
"""

from collections.abc import Callable, Collection, Iterator, Sequence

from msgspec import Struct

from lattice.blame.alignment import Pair, shared_stretches
from lattice.blame.changes import Change
from lattice.blame.edits import Edit

_CLOCK_SKEW = 60_000
"""How many milliseconds an edit may seem to be later than its commit."""
_COMMON_BYTES = 16
"""A line or a stretch with shorter keys could be anyone's."""
_BLOCK_BYTES = 100
"""A few lines, which two people seldom write alike."""
_REPLACED_BYTES = 8


class _Claim(Struct, gc=False):
    """A stretch that an edit shares with the file, of `size` bytes."""

    edit: Edit
    pairs: list[Pair]
    size: int


def is_early_enough(edit: Edit, change: Change) -> bool:
    """Whether an edit was made before the change was committed, as far as its time is known."""
    return not change.commit or (edit.stored.time or 0) <= change.commit.committed + _CLOCK_SKEW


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
        self._since = since
        self._committed_after = committed_after
        self._last_removals = {key: place for place, edit in enumerate(edits) for key in edit.removed}

    def writers(self) -> dict[int, Edit]:
        """Returns the edit that wrote each added line, for the lines that any did."""
        claims = [claim for place in range(len(self._edits)) for claim in self._proven_claims(place)]
        writers = self._settle(claims)
        writers = self.replacers(self._change.added - writers.keys()) | writers
        self._add_common_lines(writers, claims)
        _add_empty_lines(writers, self._change)
        return writers

    def removers(self) -> dict[int, Edit]:
        """Returns the edit that removed each of the long lines that the change removes."""
        by_key = {
            key: edit
            for edit in self._edits
            if self._is_recent(edit)
            for key in edit.removed
            if len(key) >= _COMMON_BYTES
        }
        old = self._change.old
        return {number: by_key[old[number]] for number in self._change.removed if old[number] in by_key}

    def _is_recent(self, edit: Edit) -> bool:
        time = edit.stored.time
        return time is not None and time >= self._since and not self._is_late(edit)

    def _is_late(self, edit: Edit) -> bool:
        """Whether an edit came after the commit was first made. An amend may have taken it in even so."""
        commit = self._change.commit
        return commit is not None and (edit.stored.time or 0) > commit.authored + _CLOCK_SKEW

    def _was_there(self, key: bytes) -> bool:
        change = self._change
        return key in change.old_keys or (len(key) >= _COMMON_BYTES and key in change.old_unwrapped)

    def _proven_claims(self, place: int) -> list[_Claim]:
        """Returns the stretches that the edit at `place` shares with the change, if they are proof enough."""
        edit = self._edits[place]
        is_recent = self._is_recent(edit)
        if not is_recent and edit.added_keys <= self._change.old_keys:
            return []
        claims = list(self._claims(edit, is_recent=is_recent))
        if not claims:
            return []
        found = {key for claim in claims for key in self._written(claim)}
        # What the file already had, or what a later edit removed, is not expected to arrive now.
        expected = {
            key
            for key in edit.added_keys
            if self._last_removals.get(key, -1) <= place and not self._was_there(key)
        }
        if is_recent:
            return claims if _proves_recent(edit, found, expected) else []
        expected -= self._committed_after(edit.stored.time or 0)
        if not _proves_older(edit, found & expected, expected):
            return []
        return [claim for claim in claims if not expected.isdisjoint(self._written(claim))]

    def _claims(self, edit: Edit, *, is_recent: bool) -> Iterator[_Claim]:
        replaced = not self._change.removed_keys.isdisjoint(edit.removed)
        for pairs in shared_stretches(edit.text, self._change.text):
            size = sum(len(pair.key) for pair in pairs)
            # However short, an edit is clear if all of it is here and it replaced what the change did.
            is_whole = sum(len(pair.source) for pair in pairs) == len(edit.text.keys)
            if size >= _COMMON_BYTES or (is_whole and (replaced or is_recent)):
                yield _Claim(edit, pairs, size)

    def _written(self, claim: _Claim) -> Iterator[bytes]:
        """Yields the keys of the lines in a claim that both the edit and the change add."""
        edit = claim.edit
        for pair in claim.pairs:
            if not self._change.added.isdisjoint(pair.target):
                yield from (edit.keys[number] for number in pair.source if number in edit.added)

    def _settle(self, claims: list[_Claim]) -> dict[int, Edit]:
        """Gives each line to the best claim on it. A line of an edit accounts for only one of the file."""
        firsts: dict[str, Edit] = {}
        for claim in claims:
            firsts.setdefault(claim.edit.stored.path, claim.edit)

        def rank(claim: _Claim) -> tuple[int, ...]:
            edit, time = claim.edit.stored, claim.edit.stored.time or 0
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
        recent = [edit for edit in self._edits if self._is_recent(edit)] if wanted else []
        earlier = self._change.removed_keys.union(*(edit.added_keys for edit in recent))
        keys = {number: self._change.new[number] for number in wanted}
        return {
            number: edit
            for edit in recent
            for old, new in edit.cut_ends
            for number, key in keys.items()
            if new in key and len(key) >= _REPLACED_BYTES
            if not earlier.isdisjoint((key.replace(new, old), key.replace(new, old, 1)))
        }

    def _add_common_lines(self, writers: dict[int, Edit], claims: list[_Claim]) -> None:
        """Gives an edit the short lines in its stretches that it took for old ones, but git for new."""
        for claim in claims:
            if any(writers.get(pair.target[0]) is claim.edit for pair in claim.pairs):
                for pair in claim.pairs:
                    is_repeated = len(pair.key) < _COMMON_BYTES and pair.source[0] in claim.edit.repeated
                    if is_repeated or not pair.key.strip(b"{}[]"):
                        for number in self._change.added.intersection(pair.target):
                            writers.setdefault(number, claim.edit)


def _proves_recent(edit: Edit, found: set[bytes], expected: set[bytes]) -> bool:
    """Whether enough of a recent edit was found. A person may have rewritten much of it before committing."""
    enough = max(_COMMON_BYTES, min(_BLOCK_BYTES, _size(found | expected) / 4))
    return found == edit.added_keys or _size(found) >= enough


def _proves_older(edit: Edit, found: set[bytes], expected: set[bytes]) -> bool:
    """Whether an older edit arrives only now, rather than sharing a line or two with new code."""
    is_most_of_the_rest = _size(found) >= min(6 * _BLOCK_BYTES, _size(expected) / 2)
    is_no_leftover = _size(found) >= max(_COMMON_BYTES, min(_BLOCK_BYTES, _size(edit.added_keys) / 2))
    return found == edit.added_keys or (is_most_of_the_rest and is_no_leftover)


def _size(keys: set[bytes]) -> int:
    return sum(map(len, keys))


def _add_empty_lines(writers: dict[int, Edit], change: Change) -> None:
    """Gives added lines with an empty key to the edit beside them, unless someone else's line is too."""
    for gap in empty_runs(change):
        around = [number for number in (gap.start - 1, gap.stop) if number in change.added]
        if around and all(number in writers for number in around):
            latest = max((writers[number] for number in around), key=lambda edit: edit.stored.time or 0)
            writers.update(dict.fromkeys(gap, latest))


def empty_runs(change: Change) -> list[range]:
    """Returns the runs of added lines that are blank, or hold only what a key leaves out."""
    runs: list[range] = []
    for number in sorted(number for number in change.added if not change.new[number]):
        first = runs.pop().start if runs and runs[-1].stop == number else number
        runs.append(range(first, number + 1))
    return runs
