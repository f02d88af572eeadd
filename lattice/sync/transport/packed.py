"""Reads a repository's objects as pack entries, for sending or copying."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from lattice.git.entries import decode_entry, encode_entry, is_whole, object_id
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.sync.transport.interface import PackEntry
from lattice.system.progress import Progress

_SCAN_BYTES_PER_OBJECT = 64 * 1024
"""Scanning this much of a pack costs about as much as compressing one object again."""


class PackedSource:
    """An `ObjectSource` over a repository on disk.

    `received` is what it took to fetch that repository. Without it, the entries that are read count instead.
    """

    def __init__(self, objects: Objects, *, received: int | None = None) -> None:
        self._received = received
        self._yielded = 0
        self._objects = objects

    @property
    def transferred(self) -> int:
        return self._yielded if self._received is None else self._received

    def read(self, name: ObjectId) -> tuple[int, bytes]:
        return self._objects.read(name, check=True)

    def entries(self, names: Collection[ObjectId]) -> Iterator[PackEntry]:
        """Yields the named objects, copied from their packs where possible, or else compressed again."""
        wanted = dict.fromkeys(names)
        for copied in self._copy_from_packs(wanted):
            self._yielded += len(copied.data)
            yield copied
        for name in wanted:
            entry = encode_entry(*self.read(name))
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
