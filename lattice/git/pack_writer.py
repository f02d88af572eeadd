"""Writes a git pack as a stream, and makes it durable before anyone can see it."""

import struct
from binascii import unhexlify
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import deflate
from msgspec import Struct

from lattice.git.deltas import Delta, encode_distance
from lattice.git.pack_index import encode_index
from lattice.git.refs import ObjectId
from lattice.system.files import move, remove_file, sync_directory, sync_file, temporary_name

if TYPE_CHECKING:
    pass

from lattice.git.entries import OFFSET_DELTA, decode_entry, entry_header, sha1
from lattice.git.packs import HEADER_BYTES, checksum_of, read_at

PackSpan = tuple[int, int]
"""An entry's offset and length in its file."""


def encode_pack(entries: Collection[bytes]) -> bytes:
    """Returns the bytes of a pack with these entries."""
    parts = [_pack_header(len(entries)), *entries]
    checksum = sha1()
    for part in parts:
        checksum.update(part)
    return b"".join([*parts, checksum.digest()])


def _pack_header(count: int) -> bytes:
    return b"PACK" + struct.pack(">LL", 2, count)


class PackFragment(Struct, frozen=True):
    """Pack entries that a worker process has written to a temporary file, and where each lies."""

    path: Path
    places: dict[ObjectId, PackSpan]


class PackWriter:
    """A pack being written. The writer can read its entries back; no one else sees them before `finish`.

    A pack is named after its content, so it may replace an earlier copy. `close_pack` is first called with
    its path, since Windows replaces no open file.
    """

    def __init__(self, folder: Path, close_pack: Callable[[Path], None] = lambda _: None) -> None:
        self._close_pack = close_pack
        self.path = temporary_name(folder)
        self.places: dict[ObjectId, PackSpan] = {}
        self._checksums: list[int] = []
        self._file = self.path.open("x+b")
        self._end = self._file.write(bytes(HEADER_BYTES))
        self._at_end = True
        self._final: Path | None = None

    def append(self, name: ObjectId, entry: bytes) -> None:
        """Adds an encoded entry, unless this pack already has the object."""
        self.append_pieces(name, [entry])

    def append_delta(self, name: ObjectId, delta: Delta) -> None:
        """Adds a delta against an object that this pack already has. `read` cannot read it back."""
        distance = encode_distance(self._end - self.places[delta.base][0])
        self.append(name, entry_header(OFFSET_DELTA, delta.size) + distance + delta.packed)

    def append_pieces(self, name: ObjectId, pieces: Iterable[bytes]) -> None:
        """Does what `append` does, for an entry that arrives in pieces."""
        if name in self.places:
            return
        if not self._at_end:
            self._file.seek(self._end)
            self._at_end = True
        length = checksum = 0
        for piece in pieces:
            length += self._file.write(piece)
            checksum = deflate.crc32(piece, checksum)
        self.places[name] = (self._end, length)
        self._checksums.append(checksum)
        self._end += length

    def read(self, name: ObjectId) -> tuple[int, bytes]:
        """Returns the type and bytes of an object that was appended."""
        self._at_end = False
        return decode_entry(read_at(self._file, *self.places[name]))

    def entry_start(self, name: ObjectId) -> bytes:
        """Returns the first byte of an entry that was appended."""
        self._at_end = False
        return read_at(self._file, self.places[name][0], 1)

    def truncate(self, count: int) -> None:
        """Takes back all but the first `count` entries."""
        while len(self.places) > count:
            _, (offset, _) = self.places.popitem()
            self._end = offset
            self._checksums.pop()
        self._file.truncate(self._end)
        self._at_end = False

    def hand_over(self) -> PackFragment:
        """Leaves the entries in a file for another process's writer to `absorb`."""
        self._file.close()
        return PackFragment(move(self.path, temporary_name(self.path.parent)), self.places)

    def absorb(self, fragment: PackFragment) -> None:
        """Copies in the entries that another process handed over, and deletes their file."""
        with fragment.path.open("rb") as file:
            for name, place in fragment.places.items():
                self.append(name, read_at(file, *place))
        remove_file(fragment.path)
        sync_file(self._file)  # Syncing while the workers go on leaves less for `finish`.

    def finish(self) -> Path | None:
        """Makes the pack durable and visible, and returns its path, or None if it is empty.

        The index is renamed last, since a pack exists for git once it has an index.
        """
        if not self.places:
            self.discard()
            return None
        final = self._final or self.seal()
        self._close_pack(final)
        move(self.path, final)
        move(self.path.with_suffix(".idx"), final.with_suffix(".idx"))
        sync_directory(final.parent)
        return final

    def seal(self) -> Path:
        """Does all of `finish` but the renames, and returns the path that the pack will have."""
        checksum = self._close_with_checksum()
        with self.path.with_suffix(".idx").open("xb") as file:
            file.write(self._index_for(checksum))
            sync_file(file)
        self._final = self.path.with_name(f"pack-{checksum.hex()}.pack")
        return self._final

    def _index_for(self, checksum: bytes) -> bytes:
        entries = zip(self.places.items(), self._checksums, strict=True)
        rows = ((unhexlify(name), offset, crc) for (name, (offset, _)), crc in entries)
        index = encode_index(rows) + checksum
        return index + sha1(index).digest()

    def _close_with_checksum(self) -> bytes:
        """Writes the header and the closing checksum, syncs and closes the file, and returns the checksum."""
        self._file.seek(0)
        self._file.write(_pack_header(len(self.places)))
        checksum = checksum_of(self._file, self._end)
        self._file.seek(self._end)
        self._file.write(checksum)
        sync_file(self._file)
        self._file.close()
        return checksum

    def discard(self) -> None:
        """Deletes the unfinished pack. After `finish` it does nothing."""
        with suppress(OSError):  # On a full disk, closing fails to flush.
            self._file.close()
        remove_file(self.path)
        remove_file(self.path.with_suffix(".idx"))
