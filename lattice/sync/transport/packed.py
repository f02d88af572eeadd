"""Objects on disk as a stream of pack entries."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from lattice.git.objects import Objects
from lattice.git.packs import decode_entry, encode_entry, is_whole, object_id
from lattice.git.refs import ObjectId
from lattice.sync.transport.interface import Entry
from lattice.system.progress import Progress

_SCAN_BYTES_PER_OBJECT = 64 * 1024
"""Reading past this much of a pack costs about what compressing one object again does."""
_MAPPED_BYTES = 32 * 1024 * 1024


class PackedSource:
    """A repository's `objects` folder."""

    def __init__(self, objects: Objects) -> None:
        self.transferred = 0
        self._objects = objects
        self._mapped = 0

    def read(self, name: ObjectId) -> tuple[int, bytes]:
        return self._objects.read(name, check=True)

    def entries(self, names: Collection[ObjectId]) -> Iterator[Entry]:
        wanted = dict.fromkeys(names)
        for name, entry in self._lying_whole(wanted):
            self.transferred += len(entry)
            yield name, entry
        for name in wanted:
            entry = encode_entry(*self.read(name))
            self._unmap_after(len(entry))
            self.transferred += len(entry)
            yield name, entry

    def _lying_whole(self, wanted: dict[ObjectId, None]) -> Iterator[Entry]:
        """Takes out of `wanted` the entries that can be copied as they lie."""
        for pack in self._objects.packs:
            if pack.size <= _SCAN_BYTES_PER_OBJECT * len(wanted):
                for name, entry in pack.entries():
                    if name in wanted and entry and _is_sound(name, entry):
                        del wanted[name]
                        yield name, entry

    def _unmap_after(self, size: int) -> None:
        """Deltas are read through a mapping of their pack, which counts as memory until it is closed."""
        self._mapped += size
        if self._mapped > _MAPPED_BYTES:
            self._mapped = 0
            self._objects.close()
            self._objects.refresh()


def _is_sound(name: ObjectId, entry: bytes) -> bool:
    with suppress(Exception):  # Damage surfaces as any of a dozen errors.
        return is_whole(entry) and object_id(*decode_entry(entry)) == name
    return False


def counted(entries: Iterator[Entry], total: int, task: str, progress: Progress) -> Iterator[Entry]:
    for done, entry in enumerate(entries):
        progress(task, done, total)
        yield entry
