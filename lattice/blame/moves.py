"""Finds the lines that a change only reformatted or moved, and where they stood before it."""

from collections.abc import Collection, Iterable

from lattice.blame.alignment import Text, shared_stretches
from lattice.blame.changes import Change
from lattice.blame.matching import empty_runs

_SAME_FILE_BYTES = 20
_OTHER_FILE_BYTES = 40
"""How long a stretch must be, in bytes of keys, to be the same code and not merely like it."""


def former_places(
    change: Change, wanted: Collection[int], other_files: Iterable[str]
) -> dict[int, tuple[str, int]]:
    """Returns the path and number that added lines had before: in the same file, or in one that lost them."""
    target = Text(change.new, wanted)
    places = _moved(change.old_path, change.old, change.removed, target, _SAME_FILE_BYTES)
    for path in other_files:
        if before := change.keys_before(path):
            after = set(change.keys_after(path))
            lost = {number for number, key in enumerate(before) if key not in after}
            places = _moved(path, before, lost, target, _OTHER_FILE_BYTES) | places
    for gap in empty_runs(change):
        if gap.start - 1 in places and (gap.stop in places or gap.stop not in change.added):
            places.update(dict.fromkeys(gap, places[gap.start - 1]))
    return {number: place for number, place in places.items() if number in wanted}


def _moved(
    path: str, keys: list[bytes], lost: set[int], target: Text, least: int
) -> dict[int, tuple[str, int]]:
    stretches = list(shared_stretches(Text(keys, lost), target)) if lost else []
    sizes = [sum(len(pair.key) for pair in pairs) for pairs in stretches]
    places = {}
    for size, pairs in sorted(zip(sizes, stretches, strict=True), key=lambda each: each[0]):
        if size >= least or len(pairs) == len(target.keys):
            for pair in pairs:
                # Lines that were joined go back to the longest of them.
                longest = max(pair.source, key=lambda number: len(keys[number]))
                places.update(dict.fromkeys(pair.target, (path, longest)))
    return places
