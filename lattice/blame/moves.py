"""Finds the lines that a change only reformatted or moved, and where they stood before it."""

from collections.abc import Collection, Iterable

from lattice.blame.alignment import Text, shared_stretches
from lattice.blame.changes import Change
from lattice.blame.matching import TELLING_BYTES, empty_runs

_MOVED_BYTES = 40
"""How long a moved stretch must be, in bytes of keys, to be the same code and not merely like it."""


def former_places(
    change: Change, wanted: Collection[int], other_files: Iterable[str]
) -> dict[int, tuple[str, int]]:
    """Returns the path and number that added lines had before: in the same file, or in one that lost them."""
    target = change.text
    places = _moved(change, change.old_path, change.removed, target)
    for path in other_files:
        before, after = change.keys_before(path), set(change.keys_after(path))
        if not (set(before) - after).isdisjoint(target.by_key):
            lost = {number for number, key in enumerate(before) if key not in after}
            places = _moved(change, path, lost, target) | places
    for gap in empty_runs(change):
        if gap.start - 1 in places and (gap.stop in places or gap.stop not in change.added):
            places.update(dict.fromkeys(gap, places[gap.start - 1]))
    return {number: place for number, place in places.items() if number in wanted}


def _moved(change: Change, path: str, lost: set[int], target: Text) -> dict[int, tuple[str, int]]:
    """Finds the lines of `target` among those that the file `path` has lost."""
    keys = change.keys_before(path) if lost else []
    places = {}
    for pairs in sorted(shared_stretches(Text(keys, lost), target), key=len):
        moved = [pair for pair in pairs if not lost.isdisjoint(pair.source)]
        # A line that was reformatted where it stood still has an unchanged neighbour, if it has any.
        is_in_place = path == change.old_path and (
            len(pairs) == len(target.keys)
            or any(pair.target[0] not in change.added and len(pair.key) >= TELLING_BYTES for pair in pairs)
        )
        if is_in_place or sum(len(pair.key) for pair in moved) >= _MOVED_BYTES:
            for pair in moved:
                # Lines that were joined go back to the longest of them.
                longest = max(pair.source, key=lambda number: len(keys[number]))
                places.update(dict.fromkeys(pair.target, (path, longest)))
    return places
