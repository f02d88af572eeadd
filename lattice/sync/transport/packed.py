"""Reads a repository's objects as pack entries, for sending or copying."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from lattice.git.objects import Objects
from lattice.git.packs import decode_entry, encode_entry, is_whole, object_id
from lattice.git.refs import ObjectId
from lattice.sync.transport.interface import PackEntry
from lattice.system.progress import Progress

_SCAN_BYTES_PER_OBJECT = 64 * 1024
"""Scanning this much of a pack costs about as much as compressing one object again."""
_MAX_MAPPED_BYTES = 32 * 1024 * 1024


class PackedSource:
    """An `ObjectSource` over a repository on disk.

    `received` is what it took to fetch that repository. Without it, the entries that are read count instead.
    """

    def __init__(self, objects: Objects, *, received: int | None = None) -> None:
        self._received = received
        self._yielded = 0
        self._objects = objects
        self._mapped_bytes = 0

    @property
    def transferred(self) -> int:
        return self._yielded if self._received is None else self._received

    def read(self, name: ObjectId) -> tuple[int, bytes]:
        return self._objects.read(name, check=True)

    def entries(self, names: Collection[ObjectId]) -> Iterator[PackEntry]:
        """Yields the named objects, copied from their packs where possible, or else compressed again."""
        wanted = dict.fromkeys(names)
        for name, entry in self._copy_from_packs(wanted):
            self._yielded += len(entry)
            yield PackEntry(name, entry)
        for name in wanted:
            entry = encode_entry(*self.read(name))
            self._unmap_after(len(entry))
            self._yielded += len(entry)
            yield PackEntry(name, entry)

    def _copy_from_packs(self, wanted: dict[ObjectId, None]) -> Iterator[PackEntry]:
        """Yields the entries that can be copied unchanged, and removes them from `wanted`."""
        for pack in self._objects.packs:
            if pack.size <= _SCAN_BYTES_PER_OBJECT * len(wanted):
                for name, entry in pack.entries():
                    if name in wanted and entry and _is_sound(name, entry):
                        del wanted[name]
                        yield PackEntry(name, entry)

    def _unmap_after(self, size: int) -> None:
        """Counts `size` bytes as read, and reopens the packs now and then to bound memory.

        Deltas are read through a memory map of their pack, which counts as memory until it is closed.
        """
        self._mapped_bytes += size
        if self._mapped_bytes > _MAX_MAPPED_BYTES:
            self._mapped_bytes = 0
            self._objects.close()
            self._objects.refresh()


def _is_sound(name: ObjectId, entry: bytes) -> bool:
    """Returns whether a pack entry is not a delta and hashes to `name`."""
    with suppress(Exception):  # Damage surfaces as any of a dozen errors.
        return is_whole(entry) and object_id(*decode_entry(entry)) == name
    return False


def with_progress(
    entries: Iterator[PackEntry], total: int, task: str, progress: Progress
) -> Iterator[PackEntry]:
    """Passes the entries on, reporting progress for each."""
    for done, entry in enumerate(entries):
        progress(task, done, total)
        yield entry
