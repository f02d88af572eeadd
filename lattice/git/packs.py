"""Reads git's pack files.

It uses plain reads, since a mapped pack would count as memory once it had been read through.
"""

import mmap
import os
import weakref
import zlib
from binascii import hexlify, unhexlify
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, BinaryIO

import deflate

from lattice.git.deltas import Delta, apply_delta, decode_distance
from lattice.git.pack_index import PackIndex
from lattice.git.refs import ObjectId

if TYPE_CHECKING:
    pass

from lattice.git.entries import (
    BLOB,
    ID_DELTA,
    TREE,
    decode_entry,
    entry_type,
    is_whole,
    read_header,
    sha1,
    unpack,
)

PortableEntry = bytes | Delta | None
"""An entry as another pack can take it: a whole one's bytes, a delta, or None if it is damaged."""

HEADER_BYTES = 12
_CHECKSUM_BYTES = 20
_FIRST_READ = 2048
_LONGEST_HEADER = 32
_LONGEST_CHAIN = 4096
"""Git makes no longer chain of deltas, so a longer one is a loop."""
_RESOLVED_BYTES = 16 << 20
BLOCK_BYTES = 1 << 18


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
        _, size, _ = read_header(entry)
        # The index does not give an entry's length, so read as much as deflate could have made of it.
        longest = min(size + size // 8 + 128, self.size)
        return read_at(self._file, offset, longest) if longest > _FIRST_READ else entry

    def _base_of(self, offset: int, entry: bytes) -> tuple[int, int]:
        """Returns the offset of a delta's base (0 if the pack lacks it), and where its zlib stream begins."""
        kind, _, position = read_header(entry)
        if kind == ID_DELTA:
            return self._index.offset(entry[position : position + 20]) or 0, position + 20
        distance, position = decode_distance(entry, position)
        return offset - distance, position

    def _resolve(self, offset: int) -> tuple[int, bytes]:
        """Returns the type and bytes of the object that the delta at `offset` stands for."""
        chain: list[tuple[int, bytes]] = []
        while offset not in self._resolved:
            if offset < HEADER_BYTES or len(chain) > _LONGEST_CHAIN:
                raise ValueError("the delta has no base")
            entry = self._entry_at(offset)
            if is_whole(entry):
                self._remember(offset, *decode_entry(entry))
            else:
                base, position = self._base_of(offset, entry)
                chain.append((offset, unpack(entry, position, read_header(entry)[1])))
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
        _, _, header_length = read_header(entry)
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
                delta = Delta(hexlify(rows[row][1]), read_header(entry)[1], entry[position:])
            if is_sound:
                yield hexlify(name), entry, delta
            else:
                damaged.add(offset)
                yield hexlify(name), None, None

    def is_intact(self) -> bool:
        """Returns whether the pack and its index both match the checksums at their ends."""
        return ends_in_its_checksum(self._index_file) and ends_in_its_checksum(self._file)


def checksum_of(file: BinaryIO, length: int) -> bytes:
    """Returns the SHA-1 of a file's first `length` bytes."""
    hasher = sha1()
    for offset in range(0, length, 1 << 20):
        hasher.update(read_at(file, offset, min(1 << 20, length - offset)))
    return hasher.digest()


def ends_in_its_checksum(file: BinaryIO) -> bool:
    """Returns whether a file ends in the SHA-1 of the rest, as packs and their indexes do."""
    length = file.seek(0, os.SEEK_END) - _CHECKSUM_BYTES
    return length > 0 and checksum_of(file, length) == read_at(file, length, _CHECKSUM_BYTES)
