"""Finds the stretches of lines that two texts share, however a formatter has wrapped them."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import compress

from msgspec import Struct

GAP = b"\n"
"""Stands where a text leaves lines out. No line has this key, so no stretch crosses it."""

OPENING_BYTES = 12
"""How much of a line's start is used to find it again once it is rewrapped."""
_TOO_COMMON = 64
"""A line that a text has more often than this is found only by way of its neighbours."""
_FEW = 4
_COMMENT_MARKS = b"#/*>-"


class Text:
    """The keys of a text's lines, less the empty ones. `changed` are the numbers of the lines of interest.

    A position counts within `keys`, and `numbers` gives the line at each position.
    """

    def __init__(self, keys: Sequence[bytes], changed: Collection[int]) -> None:
        self.numbers = list(compress(range(len(keys)), keys))
        self.keys = list(filter(None, keys))
        self.changed = [bisect_left(self.numbers, number) for number in sorted(changed) if keys[number]]

    @cached_property
    def by_key(self) -> dict[bytes, list[int]]:
        """The positions of the changed lines."""
        positions: dict[bytes, list[int]] = {}
        for position in self.changed:
            positions.setdefault(self.keys[position], []).append(position)
        return positions

    @cached_property
    def by_opening(self) -> dict[bytes, list[int]]:
        """The same positions, by how the text goes on from each. Wrapping does not change that."""
        positions: dict[bytes, list[int]] = {}
        for position in self.changed:
            opening = self.keys[position]
            if len(opening) < OPENING_BYTES:
                opening = b"".join(self.keys[position : position + OPENING_BYTES])
            positions.setdefault(opening[:OPENING_BYTES], []).append(position)
        return positions


class Pair(Struct, gc=False):
    """The numbers of some lines in each text that say the same, `key`. Unless rewrapped, one of each."""

    source: list[int]
    target: list[int]
    key: bytes


def shared_stretches(source: Text, target: Text) -> Iterator[list[Pair]]:
    """Yields each longest stretch that the texts share and that has a changed line of both."""
    seen: set[tuple[int, int]] = set()
    for start in _starts(source, target):
        if start not in seen and (stretch := _stretch(source, target, *start, seen)):
            yield stretch


def _starts(source: Text, target: Text) -> list[tuple[int, int]]:
    """Returns the pairs of positions at which the texts may agree, in the source's order."""
    # Short lines such as `}` pair up in very many ways, and are reached from the longer ones beside them.
    equal = {
        key
        for key in source.by_key.keys() & target.by_key.keys()
        if len(key) >= OPENING_BYTES or len(source.by_key[key]) * len(target.by_key[key]) <= _FEW
    }
    groups = [(source.by_key[key], target.by_key[key]) for key in equal]
    for opening in source.by_opening.keys() & target.by_opening.keys():
        ours = [position for position in source.by_opening[opening] if source.keys[position] not in equal]
        groups.append((ours, target.by_opening[opening]))
    return sorted(
        (here, there)
        for ours, theirs in groups
        if len(theirs) <= _TOO_COMMON
        for here in ours
        for there in theirs
    )


def _stretch(source: Text, target: Text, here: int, there: int, seen: set[tuple[int, int]]) -> list[Pair]:
    if not _agreement(source.keys, target.keys, here, there):
        return []
    while here and there and source.keys[here - 1] == target.keys[there - 1]:
        here, there = here - 1, there - 1
    pairs = []
    while agreed := _agreement(source.keys, target.keys, here, there):
        seen.add((here, there))
        source_end, target_end, key = agreed
        pairs.append(Pair(source.numbers[here:source_end], target.numbers[there:target_end], key))
        here, there = source_end, target_end
    return pairs


def _agreement(
    source: list[bytes], target: list[bytes], here: int, there: int
) -> tuple[int, int, bytes] | None:
    """Reads on in both texts until both end a line after the same text. Returns those ends and the text."""
    if here >= len(source) or there >= len(target):
        return None
    ours, theirs = source[here], target[there]
    here, there = here + 1, there + 1
    while ours != theirs:
        if theirs.startswith(ours) and here < len(source):
            ours, here = _continued(ours, source[here]), here + 1
        elif ours.startswith(theirs) and there < len(target):
            theirs, there = _continued(theirs, target[there]), there + 1
        else:
            return None
    return here, there, ours


def _continued(start: bytes, line: bytes) -> bytes:
    """Joins two lines. A comment that is wrapped repeats its mark on each."""
    return start + (line.lstrip(_COMMENT_MARKS) if line[0] == start[0] else line)
