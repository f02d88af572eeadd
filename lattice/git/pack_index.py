"""Version 2 of git's pack index: a fan-out table, then the sorted ids, their checksums and their offsets.

Importing dulwich for this would add a tenth to a short command.
"""

import mmap
import struct
from collections.abc import Iterable, Iterator
from itertools import accumulate, starmap

Row = tuple[bytes, int, int]
"""An object's raw id, its entry's offset in the pack, and that entry's CRC-32."""

_SIGNATURE = b"\xfftOc\0\0\0\2"
_FAN_OUT = struct.Struct(">256L")
_ROW = struct.Struct(">20sQL")
_IDS_START = len(_SIGNATURE) + _FAN_OUT.size
_ID_BYTES = 20
_LARGE_OFFSET = 1 << 31
"""An offset this large goes in a table of 64-bit offsets, and is listed as this plus its row there."""


class PackIndex:
    """Looks up objects in the bytes of a `.idx` file."""

    def __init__(self, data: bytes | mmap.mmap) -> None:
        self._data = data
        self._fan_out = (0, *_FAN_OUT.unpack_from(data, len(_SIGNATURE)))
        self._count = self._fan_out[-1]
        self._checksums_start = _IDS_START + _ID_BYTES * self._count
        self._offsets_start = self._checksums_start + 4 * self._count
        self._large_offsets_start = self._offsets_start + 4 * self._count
        if data[: len(_SIGNATURE)] != _SIGNATURE or len(data) < self._large_offsets_start:
            raise ValueError("the pack's index is not valid")

    def __len__(self) -> int:
        return self._count

    def offset(self, raw_id: bytes) -> int | None:
        """Returns where an object's entry begins in the pack, or None if the pack lacks it.

        It scans the ids with the same first byte, which is quicker than a binary search in Python.
        """
        start = _IDS_START + _ID_BYTES * self._fan_out[raw_id[0]]
        end = _IDS_START + _ID_BYTES * self._fan_out[raw_id[0] + 1]
        while (at := self._data.find(raw_id, start, end)) >= 0:
            number, misaligned = divmod(at - _IDS_START, _ID_BYTES)
            if not misaligned:
                return self._full_offset(
                    *struct.unpack_from(">L", self._data, self._offsets_start + 4 * number)
                )
            start = at + 1
        return None

    def rows(self) -> Iterator[Row]:
        """Yields a row for each object, in the order of their ids."""
        id_positions = range(_IDS_START, self._checksums_start, _ID_BYTES)
        checksums = struct.unpack_from(f">{self._count}L", self._data, self._checksums_start)
        offsets = struct.unpack_from(f">{self._count}L", self._data, self._offsets_start)
        for at, offset, checksum in zip(id_positions, offsets, checksums, strict=True):
            yield self._data[at : at + _ID_BYTES], self._full_offset(offset), checksum

    def _full_offset(self, listed: int) -> int:
        if listed < _LARGE_OFFSET:
            return listed
        at = self._large_offsets_start + 8 * (listed - _LARGE_OFFSET)
        return int.from_bytes(self._data[at : at + 8])


def encode_index(rows: Iterable[Row]) -> bytes:
    """Returns the bytes of an index, without the two checksums that end the file."""
    ids, checksums, offsets, large_offsets = bytearray(), bytearray(), bytearray(), bytearray()
    counts = [0] * 256
    # Packed, the rows take a third of the memory.
    for raw_id, offset, checksum in map(_ROW.unpack, sorted(starmap(_ROW.pack, rows))):
        counts[raw_id[0]] += 1
        ids += raw_id
        checksums += checksum.to_bytes(4)
        if offset < _LARGE_OFFSET:
            offsets += offset.to_bytes(4)
        else:
            offsets += (_LARGE_OFFSET + len(large_offsets) // 8).to_bytes(4)
            large_offsets += offset.to_bytes(8)
    # The fan-out says, for each value of a byte, how many ids begin with that byte or a lower one.
    return b"".join([_SIGNATURE, _FAN_OUT.pack(*accumulate(counts)), ids, checksums, offsets, large_offsets])
