"""Git's pack files: reading one entry, and writing a pack as a stream.

Entries go through libdeflate, which is several times faster than zlib, and through plain reads, since a
mapped pack would count as memory once it had been read through.
"""

import mmap
import os
import struct
import weakref
import zlib
from binascii import hexlify, unhexlify
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, BinaryIO

import deflate
from msgspec import Struct

from lattice.git.deltas import Delta, apply_delta, decode_distance, encode_distance
from lattice.git.pack_index import PackIndex, encode_index
from lattice.git.refs import ObjectId
from lattice.system.files import move, remove_file, sync_directory, sync_file, temporary_name

if TYPE_CHECKING:
    from hashlib import _Hash

COMMIT, TREE, BLOB, TAG = 1, 2, 3, 4
TYPE_NAMES = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob", TAG: b"tag"}
_OFFSET_DELTA, _ID_DELTA = 6, 7
"""The types of entry that name their base by how far back it lies, and by its id."""

PortableEntry = bytes | Delta | None
"""An entry as another pack can take it: a whole one's bytes, a delta, or None if it is damaged."""

PackSpan = tuple[int, int]
"""An entry's offset and length in its file."""

_HEADER_BYTES = 12
_CHECKSUM_BYTES = 20
_FIRST_READ = 2048
_LONGEST_HEADER = 32
_LONGEST_CHAIN = 4096
"""Git makes no longer chain of deltas, so a longer one is a loop."""
_RESOLVED_BYTES = 16 << 20
BLOCK_BYTES = 1 << 18
_COMPRESSION_LEVEL = 6
_SMALL_OBJECT = 2048
_SHORT_TREE = 256
_MAX_EXPANSION = 1032
"""Deflate cannot pack more bytes than this into one."""

# An entry's header is its type and its size, lowest bits first. The first byte holds 3 bits of type and
# 4 of size, and each later byte 7 more of size. A byte's top bit says that another byte follows.
_MORE = 0x80


def _sha1(data: bytes = b"") -> "_Hash":
    import hashlib  # It loads OpenSSL, which most commands that only read can do without.

    return hashlib.sha1(data, usedforsecurity=False)


def object_id(kind: int, data: bytes) -> ObjectId:
    """Returns git's id for an object of this type and content."""
    return streamed_object_id(kind, len(data), [data])


def streamed_object_id(kind: int, size: int, blocks: Iterable[bytes]) -> ObjectId:
    """Returns git's id for an object of `size` bytes that arrives in blocks."""
    hasher = _sha1(b"%s %d\0" % (TYPE_NAMES[kind], size))
    for block in blocks:
        hasher.update(block)
    return hexlify(hasher.digest())


def encode_entry(kind: int, data: bytes, *, compress: bool = True) -> bytes:
    """Returns an object as a pack entry: a header, then the bytes as a zlib stream."""
    level = _level_for(kind, data) if compress else 0
    return _entry_header(kind, len(data)) + deflate.zlib_compress(data, level)


def encode_pack(entries: Collection[bytes]) -> bytes:
    """Returns the bytes of a pack with these entries."""
    parts = [_pack_header(len(entries)), *entries]
    checksum = _sha1()
    for part in parts:
        checksum.update(part)
    return b"".join([*parts, checksum.digest()])


def _pack_header(count: int) -> bytes:
    return b"PACK" + struct.pack(">LL", 2, count)


def streamed_entry(kind: int, size: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields a pack entry in pieces. It uses zlib, because libdeflate cannot stream."""
    yield _entry_header(kind, size)
    deflater = zlib.compressobj(1)
    yield from map(deflater.compress, blocks)
    yield deflater.flush()


def _entry_header(kind: int, size: int) -> bytes:
    header = bytearray([(kind << 4) | (size & 0x0F)])
    size >>= 4
    while size:
        header[-1] |= _MORE
        header.append(size & 0x7F)
        size >>= 7
    return bytes(header)


def _level_for(kind: int, data: bytes) -> int:
    """Chooses a compression level, spending time only where it saves space."""
    if kind == TREE and len(data) <= _SHORT_TREE:
        return 0  # It is nearly all hashes.
    if len(data) <= _SMALL_OBJECT:
        return 1
    samples = (data[at : at + 256] for at in (len(data) // 4, len(data) // 2, len(data) * 3 // 4))
    is_text = any(b" " in sample or b'"' in sample for sample in samples)  # Base64 has neither.
    return _COMPRESSION_LEVEL if is_text else 1


def entry_type(entry: bytes) -> int:
    return (entry[0] >> 4) & 0b111


def is_whole(entry: bytes) -> bool:
    """Returns whether an entry stands alone, unlike a delta, and so can be copied to another pack."""
    return entry_type(entry) in TYPE_NAMES


def _read_header(entry: bytes) -> tuple[int, int, int]:
    """Returns an entry's type, its unpacked size, and the length of its header."""
    size = entry[0] & 0x0F
    position = 1
    while entry[position - 1] & _MORE:
        size |= (entry[position] & 0x7F) << (7 * position - 3)
        position += 1
    return entry_type(entry), size, position


def decode_entry(entry: bytes) -> tuple[int, bytes]:
    """Returns the type and bytes of the object in an entry that is not a delta."""
    kind, size, position = _read_header(entry)
    return kind, _unpack(entry, position, size)


def _unpack(entry: bytes, position: int, size: int) -> bytes:
    if size > _MAX_EXPANSION * len(entry):  # Checked before that much memory is allocated.
        raise ValueError("the entry's size is impossible")
    if size == 0:
        return b""
    return bytes(deflate.zlib_decompress(memoryview(entry)[position:], size))


def read_at(file: IO[bytes], offset: int, length: int) -> bytes:
    file.seek(offset)
    return file.read(length)


def _inflate(file: BinaryIO, position: int) -> Iterator[bytes]:
    """Yields, in blocks, what the zlib stream at `position` unpacks to."""
    inflater = zlib.decompressobj()
    while not inflater.eof:
        packed = inflater.unconsumed_tail
        if not packed:
            packed = read_at(file, position, BLOCK_BYTES)
            position += len(packed)
        if not packed:
            raise zlib.error("the entry is cut short")
        yield inflater.decompress(packed, BLOCK_BYTES)


class PackFile:
    """One finished pack. It stays readable after a repack has deleted it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with ExitStack() as opened:
            self._file = opened.enter_context(path.open("rb", buffering=0))
            self.size = os.fstat(self._file.fileno()).st_size
            self._index_file = opened.enter_context(path.with_suffix(".idx").open("rb", buffering=0))
            mapped = opened.enter_context(mmap.mmap(self._index_file.fileno(), 0, access=mmap.ACCESS_READ))
            self._index = PackIndex(mapped)
            self._closing = opened.pop_all()
        self.close = weakref.finalize(self, self._closing.close)
        self._resolved: dict[int, tuple[int, bytes]] = {}
        """The objects lately met in chains of deltas, by offset. History is read along those chains."""
        self._resolved_bytes = 0

    def __len__(self) -> int:
        return len(self._index)

    def offset(self, name: ObjectId) -> int | None:
        """Returns where an object's entry begins, or None if this pack lacks the object."""
        return self._index.offset(unhexlify(name))

    def entry_start(self, name: ObjectId) -> bytes | None:
        """Returns the first byte of an object's entry, which has its type, or None if this pack lacks it."""
        offset = self.offset(name)
        return None if offset is None else read_at(self._file, offset, 1)

    def find(self, name: ObjectId) -> tuple[int, bytes] | None:
        """Returns an object's type and bytes, or None if this pack lacks it."""
        offset = self.offset(name)
        if offset is None:
            return None
        entry = self._entry_at(offset)
        return decode_entry(entry) if is_whole(entry) else self._resolve(offset)

    def _entry_at(self, offset: int) -> bytes:
        """Returns bytes that begin with a whole entry or delta, and may go on past its end."""
        entry = read_at(self._file, offset, _FIRST_READ)
        _, size, _ = _read_header(entry)
        # The index does not give an entry's length, so read as much as deflate could have made of it.
        longest = min(size + size // 8 + 128, self.size)
        return read_at(self._file, offset, longest) if longest > _FIRST_READ else entry

    def _base_of(self, offset: int, entry: bytes) -> tuple[int, int]:
        """Returns the offset of a delta's base (0 if the pack lacks it), and where its zlib stream begins."""
        kind, _, position = _read_header(entry)
        if kind == _ID_DELTA:
            return self._index.offset(entry[position : position + 20]) or 0, position + 20
        distance, position = decode_distance(entry, position)
        return offset - distance, position

    def _resolve(self, offset: int) -> tuple[int, bytes]:
        """Returns the type and bytes of the object that the delta at `offset` stands for."""
        chain: list[tuple[int, bytes]] = []
        while offset not in self._resolved:
            if offset < _HEADER_BYTES or len(chain) > _LONGEST_CHAIN:
                raise ValueError("the delta has no base")
            entry = self._entry_at(offset)
            if is_whole(entry):
                self._remember(offset, *decode_entry(entry))
            else:
                base, position = self._base_of(offset, entry)
                chain.append((offset, _unpack(entry, position, _read_header(entry)[1])))
                offset = base
        kind, data = self._resolved[offset]
        for offset, instructions in reversed(chain):
            data = apply_delta(data, instructions)
            self._remember(offset, kind, data)
        return kind, data

    def _remember(self, offset: int, kind: int, data: bytes) -> None:
        if self._resolved_bytes > _RESOLVED_BYTES:
            self._resolved.clear()
            self._resolved_bytes = 0
        self._resolved[offset] = kind, data
        self._resolved_bytes += len(data)

    def blocks(self, name: ObjectId) -> Iterator[bytes] | None:
        """Returns an object's bytes in blocks, or None if this pack lacks it or holds it as a delta."""
        offset = self.offset(name)
        if offset is None or not is_whole(entry := read_at(self._file, offset, _FIRST_READ)):
            return None
        _, _, header_length = _read_header(entry)
        return _inflate(self._file, offset + header_length)

    def names(self) -> Iterator[ObjectId]:
        return (hexlify(name) for name, _, _ in self._index.rows())

    def possible_commits(self) -> Iterator[ObjectId]:
        """Yields the ids of the objects that are not plainly trees or blobs, or deltas against those."""
        others: set[int] = set()
        for offset, name, _ in self._rows():
            start = read_at(self._file, offset, _LONGEST_HEADER)
            with suppress(IndexError):  # The entry is cut short.
                if entry_type(start) in (TREE, BLOB) or (
                    not is_whole(start) and self._base_of(offset, start)[0] in others
                ):
                    others.add(offset)
                else:
                    yield hexlify(name)

    def _rows(self) -> list[tuple[int, bytes, int]]:
        """Returns each entry's offset, raw id and CRC-32, in the order of the file."""
        return sorted((offset, name, crc) for name, offset, crc in self._index.rows())

    def entries(self) -> Iterator[tuple[ObjectId, bytes | None]]:
        """Yields each object's id with its raw entry, or None if that or its base fails its checksum."""
        return ((name, entry) for name, entry, _ in self._scan())

    def portable_entries(self) -> Iterator[tuple[ObjectId, PortableEntry]]:
        """Does what `entries` does, but names a delta's base by its id."""
        return ((name, delta or entry) for name, entry, delta in self._scan())

    def _scan(self) -> Iterator[tuple[ObjectId, bytes | None, Delta | None]]:
        rows = self._rows()
        offsets = [*(offset for offset, _, _ in rows), self.size - _CHECKSUM_BYTES]
        damaged: set[int] = set()
        for (offset, name, crc), end in zip(rows, offsets[1:], strict=True):
            entry = read_at(self._file, offset, max(0, min(end, self.size) - offset))
            is_sound = bool(entry) and deflate.crc32(entry) == crc
            delta = None
            if is_sound and not is_whole(entry):
                base, position = self._base_of(offset, entry)
                row = bisect_left(offsets, base, hi=len(rows) - 1)
                is_sound = offsets[row] == base and base not in damaged
                delta = Delta(hexlify(rows[row][1]), _read_header(entry)[1], entry[position:])
            if is_sound:
                yield hexlify(name), entry, delta
            else:
                damaged.add(offset)
                yield hexlify(name), None, None

    def is_intact(self) -> bool:
        """Returns whether the pack and its index both match the checksums at their ends."""
        return ends_in_its_checksum(self._index_file) and ends_in_its_checksum(self._file)


def _checksum(file: BinaryIO, length: int) -> bytes:
    """Returns the SHA-1 of a file's first `length` bytes."""
    hasher = _sha1()
    for offset in range(0, length, 1 << 20):
        hasher.update(read_at(file, offset, min(1 << 20, length - offset)))
    return hasher.digest()


def ends_in_its_checksum(file: BinaryIO) -> bool:
    """Returns whether a file ends in the SHA-1 of the rest, as packs and their indexes do."""
    length = file.seek(0, os.SEEK_END) - _CHECKSUM_BYTES
    return length > 0 and _checksum(file, length) == read_at(file, length, _CHECKSUM_BYTES)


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
        self._end = self._file.write(bytes(_HEADER_BYTES))
        self._at_end = True
        self._final: Path | None = None

    def append(self, name: ObjectId, entry: bytes) -> None:
        """Adds an encoded entry, unless this pack already has the object."""
        self.append_pieces(name, [entry])

    def append_delta(self, name: ObjectId, delta: Delta) -> None:
        """Adds a delta against an object that this pack already has. `read` cannot read it back."""
        distance = encode_distance(self._end - self.places[delta.base][0])
        self.append(name, _entry_header(_OFFSET_DELTA, delta.size) + distance + delta.packed)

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
        rows = []
        for name, crc in zip(self.places, self._checksums, strict=True):
            offset, _ = self.places[name]
            rows.append((unhexlify(name), offset, crc))
        index = encode_index(rows) + checksum
        return index + _sha1(index).digest()

    def _close_with_checksum(self) -> bytes:
        """Writes the header and the closing checksum, syncs and closes the file, and returns the checksum."""
        self._file.seek(0)
        self._file.write(_pack_header(len(self.places)))
        checksum = _checksum(self._file, self._end)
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
