"""One object as a pack holds it: a header with its type and size, then its bytes as a zlib stream.

Entries go through libdeflate, which is several times faster than zlib.
"""

import zlib
from binascii import hexlify
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import deflate

from lattice.git.refs import ObjectId

if TYPE_CHECKING:
    from hashlib import _Hash

COMMIT, TREE, BLOB, TAG = 1, 2, 3, 4
TYPE_NAMES = {COMMIT: b"commit", TREE: b"tree", BLOB: b"blob", TAG: b"tag"}
OFFSET_DELTA, ID_DELTA = 6, 7
"""The types of entry that name their base by how far back it lies, and by its id."""

_COMPRESSION_LEVEL = 6
_SMALL_OBJECT = 2048
_SHORT_TREE = 256
_MAX_EXPANSION = 1032
"""Deflate cannot pack more bytes than this into one."""

# An entry's header is its type and its size, lowest bits first. The first byte holds 3 bits of type and
# 4 of size, and each later byte 7 more of size. A byte's top bit says that another byte follows.
_MORE = 0x80


def sha1(data: bytes = b"") -> "_Hash":
    import hashlib  # It loads OpenSSL, which most commands that only read can do without.

    return hashlib.sha1(data, usedforsecurity=False)


def object_id(kind: int, data: bytes) -> ObjectId:
    """Returns git's id for an object of this type and content."""
    return streamed_object_id(kind, len(data), [data])


def streamed_object_id(kind: int, size: int, blocks: Iterable[bytes]) -> ObjectId:
    """Returns git's id for an object of `size` bytes that arrives in blocks."""
    hasher = sha1(b"%s %d\0" % (TYPE_NAMES[kind], size))
    for block in blocks:
        hasher.update(block)
    return hexlify(hasher.digest())


def encode_entry(kind: int, data: bytes, *, compress: bool = True) -> bytes:
    """Returns an object as a pack entry: a header, then the bytes as a zlib stream."""
    level = _level_for(kind, data) if compress else 0
    return entry_header(kind, len(data)) + deflate.zlib_compress(data, level)


def streamed_entry(kind: int, size: int, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields a pack entry in pieces. It uses zlib, because libdeflate cannot stream."""
    yield entry_header(kind, size)
    deflater = zlib.compressobj(1)
    yield from map(deflater.compress, blocks)
    yield deflater.flush()


def entry_header(kind: int, size: int) -> bytes:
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


def read_header(entry: bytes) -> tuple[int, int, int]:
    """Returns an entry's type, its unpacked size, and the length of its header."""
    size = entry[0] & 0x0F
    position = 1
    while entry[position - 1] & _MORE:
        size |= (entry[position] & 0x7F) << (7 * position - 3)
        position += 1
    return entry_type(entry), size, position


def decode_entry(entry: bytes) -> tuple[int, bytes]:
    """Returns the type and bytes of the object in an entry that is not a delta."""
    kind, size, position = read_header(entry)
    return kind, unpack(entry, position, size)


def unpack(entry: bytes, position: int, size: int) -> bytes:
    if size > _MAX_EXPANSION * len(entry):  # Checked before that much memory is allocated.
        raise ValueError("the entry's size is impossible")
    if size == 0:
        return b""
    return bytes(deflate.zlib_decompress(memoryview(entry)[position:], size))
