"""Git's pack files: reading one entry, and writing a pack as a stream.

dulwich resolves deltas. Whole entries, the only kind that lattice writes, go through libdeflate, which
is several times faster than zlib, and through plain reads, since a mapped pack would count as memory
once it had been read through.
"""

import mmap
import os
import struct
import weakref
import zlib
from binascii import hexlify, unhexlify
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import deflate
from msgspec import Struct

from lattice.git.pack_index import PackIndex, encode_index
from lattice.git.refs import ObjectId
from lattice.system.files import sync_directory, temporary_name

if TYPE_CHECKING:
    from hashlib import _Hash

COMMIT, TREE, BLOB, TAG = 1, 2, 3, 4
TYPE_NAMES = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob", TAG: b"tag"}

PackSpan = tuple[int, int]
"""An entry's offset and length in its file."""

_HEADER_BYTES = 12
_CHECKSUM_BYTES = 20
_FIRST_READ = 2048
BLOCK_BYTES = 1 << 18
_COMPRESSION_LEVEL = 4
_SMALL_OBJECT = 8192
_SHORT_TREE = 256


def _sha1(data: bytes = b"") -> "_Hash":
    import hashlib  # It loads OpenSSL, which most commands that only read can do without.

    return hashlib.sha1(data, usedforsecurity=False)


def object_id(kind: int, data: bytes) -> ObjectId:
    return streamed_object_id(kind, len(data), [data])


def streamed_object_id(kind: int, size: int, blocks: Iterable[bytes]) -> ObjectId:
    hasher = _sha1(b"%s %d\0" % (TYPE_NAMES[kind], size))
    for block in blocks:
        hasher.update(block)
    return hexlify(hasher.digest())


def encode_entry(kind: int, data: bytes) -> bytes:
    return _entry_header(kind, len(data)) + deflate.zlib_compress(data, _level_for(kind, data))


def streamed_entry(kind: int, size: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """As `encode_entry`, in pieces. libdeflate cannot stream."""
    yield _entry_header(kind, size)
    deflater = zlib.compressobj(1)
    yield from map(deflater.compress, blocks)
    yield deflater.flush()


def _entry_header(kind: int, size: int) -> bytes:
    header, size = bytearray([kind << 4 | size & 15]), size >> 4
    while size:
        header[-1] |= 128
        header.append(size & 127)
        size >>= 7
    return bytes(header)


def _level_for(kind: int, data: bytes) -> int:
    """A short tree is all hashes. Searching hard for repeats is wasted on a small object, and on base64."""
    if len(data) <= _SMALL_OBJECT:
        return 0 if kind == TREE and len(data) <= _SHORT_TREE else 1
    samples = (data[at : at + 256] for at in (len(data) // 4, len(data) // 2, len(data) * 3 // 4))
    return _COMPRESSION_LEVEL if any(b" " in sample or b'"' in sample for sample in samples) else 1


def is_whole(entry: bytes) -> bool:
    """Whether an entry stands alone, unlike a delta, and so can be copied to another pack."""
    return entry[0] >> 4 & 7 in TYPE_NAMES


def _read_header(entry: bytes) -> tuple[int, int, int]:
    """An entry's type, its unpacked size, and where its data begins."""
    size, position = entry[0] & 15, 1
    while entry[position - 1] & 128:
        size |= (entry[position] & 127) << (7 * position - 3)
        position += 1
    return entry[0] >> 4 & 7, size, position


def decode_entry(entry: bytes) -> tuple[int, bytes]:
    kind, size, position = _read_header(entry)
    if size > 1032 * len(entry):  # More than deflate can expand to, so do not allocate it.
        raise ValueError("the entry's size is impossible")
    return kind, bytes(deflate.zlib_decompress(memoryview(entry)[position:], size)) if size else b""


def read_at(file: BinaryIO, offset: int, length: int) -> bytes:
    file.seek(offset)
    return file.read(length)


def _inflate(file: BinaryIO, position: int) -> Iterator[bytes]:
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
        # Left to itself, dulwich closes a pack too late in the interpreter's exit, and says so.
        self.close = weakref.finalize(self, self._closing.close)

    def offset(self, name: ObjectId) -> int | None:
        return self._index.offset(unhexlify(name))

    def find(self, name: ObjectId) -> tuple[int, bytes] | None:
        """An object's type and bytes, if it is in this pack."""
        offset = self.offset(name)
        if offset is None:
            return None
        entry = read_at(self._file, offset, _FIRST_READ)
        if not is_whole(entry):
            return self._read_delta(name)
        size = _read_header(entry)[1]
        longest = min(size + size // 8 + 128, self.size)
        return decode_entry(entry if longest <= _FIRST_READ else read_at(self._file, offset, longest))

    def blocks(self, name: ObjectId) -> Iterator[bytes] | None:
        """An object's bytes a block at a time, if this pack holds it whole."""
        offset = self.offset(name)
        if offset is None or not is_whole(entry := read_at(self._file, offset, _FIRST_READ)):
            return None
        return _inflate(self._file, offset + _read_header(entry)[2])

    def names(self) -> Iterator[ObjectId]:
        return (hexlify(name) for name, _, _ in self._index.rows())

    def possible_commits(self) -> Iterator[ObjectId]:
        """The commits, and the deltas, whose type shows only once they are resolved."""
        for name, offset, _ in self._index.rows():
            first_byte = read_at(self._file, offset, 1)
            if first_byte and first_byte[0] >> 4 & 7 not in (TREE, BLOB):
                yield hexlify(name)

    def entries(self) -> Iterator[tuple[ObjectId, bytes | None]]:
        """Each entry as it lies in the file, or None in place of one that fails its checksum."""
        rows = sorted((offset, name, crc) for name, offset, crc in self._index.rows())
        ends = [*(row[0] for row in rows[1:]), self.size - _CHECKSUM_BYTES]
        for (offset, name, crc), end in zip(rows, ends, strict=False):
            entry = read_at(self._file, offset, max(0, min(end, self.size) - offset))
            yield hexlify(name), entry if entry and deflate.crc32(entry) == crc else None

    def is_intact(self) -> bool:
        """Whether the pack and its index both match the checksums at their ends."""
        return ends_in_its_checksum(self._index_file) and ends_in_its_checksum(self._file)

    @cached_property
    def _read_delta(self) -> Callable[[Any], tuple[int, bytes]]:
        from dulwich.object_format import SHA1
        from dulwich.pack import Pack  # Slow to import, and only plain git writes deltas.

        return self._closing.enter_context(Pack(str(self.path.with_suffix("")), object_format=SHA1)).get_raw


def _checksum(file: BinaryIO, length: int) -> bytes:
    hasher = _sha1()
    for offset in range(0, length, 1 << 20):
        hasher.update(read_at(file, offset, min(1 << 20, length - offset)))
    return hasher.digest()


def ends_in_its_checksum(file: BinaryIO) -> bool:
    length = file.seek(0, os.SEEK_END) - _CHECKSUM_BYTES
    return length > 0 and _checksum(file, length) == read_at(file, length, _CHECKSUM_BYTES)


class PackFragment(Struct, frozen=True):
    path: Path
    places: dict[ObjectId, PackSpan]


class PackWriter:
    """A pack in the making. Its entries can be read back; no one else sees them before `finish`."""

    def __init__(self, folder: Path) -> None:
        self.path = temporary_name(folder)
        self.places: dict[ObjectId, PackSpan] = {}
        self._checksums: list[int] = []
        self._file = self.path.open("x+b")
        self._end = self._file.write(bytes(_HEADER_BYTES))
        self._at_end = True

    def append(self, name: ObjectId, entry: bytes) -> None:
        self.append_pieces(name, [entry])

    def append_pieces(self, name: ObjectId, pieces: Iterable[bytes]) -> None:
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
        self._at_end = False
        return decode_entry(read_at(self._file, *self.places[name]))

    def truncate(self, count: int) -> None:
        """Takes back all but the first `count` entries."""
        while len(self.places) > count:
            self._end = self.places.popitem()[1][0]
            self._checksums.pop()
        self._file.truncate(self._end)
        self._at_end = False

    def hand_over(self) -> PackFragment:
        """Leaves the entries in a file for another process's writer to `absorb`."""
        self._file.close()
        return PackFragment(self.path.replace(temporary_name(self.path.parent)), self.places)

    def absorb(self, spool: PackFragment) -> None:
        with spool.path.open("rb") as file:
            for name, place in spool.places.items():
                self.append(name, read_at(file, *place))
        spool.path.unlink()
        self._file.flush()
        os.fsync(self._file.fileno())  # Now, while the workers go on, and not all in `finish`.

    def finish(self) -> Path | None:
        """Makes the pack durable. The index goes last, since a pack exists for git once it has one."""
        if not self.places:
            self.discard()
            return None
        checksum = self._seal()
        index = self.path.with_suffix(".idx")
        with index.open("xb") as file:
            file.write(self._index_for(checksum))
            file.flush()
            os.fsync(file.fileno())
        final = self.path.with_name(f"pack-{checksum.hex()}.pack")
        self.path.replace(final)
        index.replace(final.with_suffix(".idx"))
        sync_directory(final.parent)
        return final

    def _index_for(self, checksum: bytes) -> bytes:
        entries = zip(self.places.items(), self._checksums, strict=True)
        index = encode_index([(unhexlify(name), at, crc) for (name, (at, _)), crc in entries]) + checksum
        return index + _sha1(index).digest()

    def _seal(self) -> bytes:
        self._file.seek(0)
        self._file.write(b"PACK" + struct.pack(">LL", 2, len(self.places)))
        checksum = _checksum(self._file, self._end)
        self._file.seek(self._end)
        self._file.write(checksum)
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()
        return checksum

    def discard(self) -> None:
        """Drops what is unfinished; after `finish` there is nothing."""
        with suppress(OSError):  # On a full disk, closing fails to flush.
            self._file.close()
        self.path.unlink(missing_ok=True)
        self.path.with_suffix(".idx").unlink(missing_ok=True)
