"""Segments: git packs, each encrypted with age."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from lattice.git.entries import BLOB, encode_entry, object_id
from lattice.git.pack_writer import encode_pack
from lattice.git.refs import ObjectId
from lattice.sync.remote.keys import Key
from lattice.sync.transport.incoming import IncomingPacks
from lattice.sync.transport.interface import Entries, PackEntry
from lattice.system.progress import Progress, silent


def encrypt_segment(entries: Entries, key: Key) -> PackEntry:
    """Returns the blob of a segment with these objects."""
    data = key.encrypt(encode_pack(entries.values()))
    return PackEntry(object_id(BLOB, data), encode_entry(BLOB, data, compress=False))


class SegmentSource:
    """An `ObjectSource` over the segments `names`, whose encrypted bytes `download` gives.

    It opens the newest first, and an older one only when an object has not been found. So a pull reads
    the segments that are new to it, and goes further back only for what this store has since deleted.
    """

    def __init__(
        self,
        names: list[ObjectId],
        download: Callable[[ObjectId], bytes],
        key: Key,
        folder: Path,
        progress: Progress,
    ) -> None:
        self.transferred = 0
        self._unopened = list(names)
        self._total = len(names)
        self._download = download
        self._key = key
        self._progress = progress
        self._packs = IncomingPacks(folder, silent)

    def read(self, name: ObjectId) -> tuple[int, bytes]:
        self._find(name)
        return self._packs.read(name)

    def entries(self, names: Collection[ObjectId]) -> Iterator[PackEntry]:
        for name in names:
            self._find(name)
            yield from self._packs.entries([name])

    def all_entries(self) -> Iterator[PackEntry]:
        while self._unopened:
            self._open_next()
        return self._packs.entries(self._packs.names)

    def close(self) -> None:
        self._packs.close()

    def _find(self, name: ObjectId) -> None:
        while name not in self._packs.names and self._unopened:
            self._open_next()

    def _open_next(self) -> None:
        self._progress("Decrypting", self._total - len(self._unopened), self._total)
        encrypted = self._download(self._unopened.pop())
        self.transferred += len(encrypted)
        self._packs.write(self._key.decrypt(encrypted))
        self._packs.index()
