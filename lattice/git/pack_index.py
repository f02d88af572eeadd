"""Version 2 of git's pack index: a fan-out table, then the sorted ids, their checksums and their offsets.

Importing dulwich for this would add a tenth to a short command.
"""

import mmap
import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import count
from operator import itemgetter

Row = tuple[bytes, int, int]
"""An object's raw id, its entry's offset in the pack, and that entry's CRC-32."""

_SIGNATURE = b"\xfftOc\0\0\0\2"
_FAN_OUT = struct.Struct(">256L")
_IDS = len(_SIGNATURE) + _FAN_OUT.size
_ID_BYTES = 20
_LARGE_OFFSET = 1 << 31
"""An offset from here on is listed as this plus its place in a further table."""


class PackIndex:
    def __init__(self, data: bytes | mmap.mmap) -> None:
        self._data = data
        self._fan_out = (0, *_FAN_OUT.unpack_from(data, len(_SIGNATURE)))
        self._count = self._fan_out[-1]
        self._checksums = _IDS + _ID_BYTES * self._count
        self._offsets = self._checksums + 4 * self._count
        self._large_offsets = self._offsets + 4 * self._count
        if data[: len(_SIGNATURE)] != _SIGNATURE or len(data) < self._large_offsets:
            raise ValueError("the pack's index is not valid")

    def offset(self, raw_id: bytes) -> int | None:
        """Scans the ids with that first byte, which is quicker than a binary search in Python."""
        start = _IDS + _ID_BYTES * self._fan_out[raw_id[0]]
        end = _IDS + _ID_BYTES * self._fan_out[raw_id[0] + 1]
        while (at := self._data.find(raw_id, start, end)) >= 0:
            number, misaligned = divmod(at - _IDS, _ID_BYTES)
            if not misaligned:
                return self._full_offset(*struct.unpack_from(">L", self._data, self._offsets + 4 * number))
            start = at + 1
        return None

    def rows(self) -> Iterator[Row]:
        places = range(_IDS, self._checksums, _ID_BYTES)
        checksums = struct.unpack_from(f">{self._count}L", self._data, self._checksums)
        offsets = struct.unpack_from(f">{self._count}L", self._data, self._offsets)
        for at, offset, checksum in zip(places, offsets, checksums, strict=True):
            yield self._data[at : at + _ID_BYTES], self._full_offset(offset), checksum

    def _full_offset(self, listed: int) -> int:
        if listed < _LARGE_OFFSET:
            return listed
        at = self._large_offsets + 8 * (listed - _LARGE_OFFSET)
        return int.from_bytes(self._data[at : at + 8])


def encode_index(rows: list[Row]) -> bytes:
    """All but the two checksums that end it."""
    ids, offsets, checksums = zip(*sorted(rows), strict=True)
    large, places = [offset for offset in offsets if offset >= _LARGE_OFFSET], count(_LARGE_OFFSET)
    tables = (
        _SIGNATURE,
        _FAN_OUT.pack(*(bisect_right(ids, byte, key=itemgetter(0)) for byte in range(256))),
        b"".join(ids),
        struct.pack(f">{len(rows)}L", *checksums),
        struct.pack(f">{len(rows)}L", *(at if at < _LARGE_OFFSET else next(places) for at in offsets)),
        struct.pack(f">{len(large)}Q", *large),
    )
    return b"".join(tables)
