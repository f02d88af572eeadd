"""Finds what the refs lead to, and makes sure that it is all there before anything else is deleted."""

from collections.abc import Iterable, Iterator

from lattice.git import links
from lattice.git.entries import COMMIT
from lattice.git.objects import Objects
from lattice.git.pack_writer import PackWriter
from lattice.git.refs import ObjectId
from lattice.store.repository import Repository

_INDEX_BYTES_PER_OBJECT = 28
_EMPTY_PACK_AND_INDEX_BYTES = 1104


def reachable(repository: Repository, roots: Iterable[ObjectId | None]) -> set[ObjectId]:
    """Returns the ids of all objects behind these commits. No blob is read, and each tree only once."""
    found: set[ObjectId] = set()
    for name in links.reachable(repository.objects.read, [(root, COMMIT) for root in roots if root]):
        found.add(name)
        repository.progress("Counting objects", len(found), None)
    return found


def require_sound(repository: Repository, names: set[ObjectId], pack: PackWriter | None = None) -> int:
    """Raises unless each object has an undamaged copy. Returns about how large a pack of them would be."""
    objects = repository.objects
    size = _EMPTY_PACK_AND_INDEX_BYTES
    unchecked = set(names)
    for name, length in _intact_entries(objects, pack):
        if name in unchecked:
            unchecked.remove(name)
            size += length + _INDEX_BYTES_PER_OBJECT
            repository.progress("Checking objects", len(names) - len(unchecked), len(names))
    # What is left is loose, or damaged in every pack. Reading it raises in the second case.
    return size + sum(len(objects.read(name, check=True)[1]) for name in sorted(unchecked))


def _intact_entries(objects: Objects, pack: PackWriter | None) -> Iterator[tuple[ObjectId, int]]:
    """Yields the id and packed size of each object that is in `pack`, or undamaged in a finished pack."""
    if pack:
        yield from ((name, length) for name, (_, length) in pack.places.items())
    for finished in objects.packs:
        yield from ((name, len(entry)) for name, entry in finished.entries() if entry)
