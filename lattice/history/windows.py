"""Bounded parts of a long text: a range of bytes, or the lines that match."""

from io import BytesIO
from itertools import islice

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.passages import character_start, readable

DEFAULT_WINDOW_BYTES = 8192
DEFAULT_MATCHES = 20
MATCH_BYTES = 2048


class LineMatch(Struct, frozen=True):
    line: int
    text: str


def byte_range(data: bytes, offset: int, limit: int | None) -> tuple[int, int]:
    """A range that splits no UTF-8 character, and holds at least one if any is left."""
    if offset > len(data):
        raise InvalidArgument(f"The offset {offset:,} is past the end: there are {len(data):,} bytes.")
    start = character_start(data, offset)
    end = len(data) if limit is None else character_start(data, min(start + limit, len(data)))
    if end <= start:
        end = next((at for at in range(start + 1, len(data)) if character_start(data, at) == at), len(data))
    return start, end


def matching_lines(data: bytes, text: str, skip: int, limit: int) -> tuple[list[LineMatch], bool]:
    """Lines that have `text` in any letter case, and whether there are more."""
    needle = text.lower()
    lines = enumerate(map(readable, BytesIO(data)), 1)
    matches = (
        LineMatch(number, _around(line.rstrip("\r\n"), needle))
        for number, line in lines
        if needle in line.lower()
    )
    found = list(islice(matches, skip, min(skip + limit + 1, len(data) + skip + 1)))
    return found[:limit], len(found) > limit


def _around(line: str, needle: str) -> str:
    if len(line.encode()) <= MATCH_BYTES:
        return line
    start = max(0, line.lower().find(needle) - MATCH_BYTES // 16)
    return line[start : start + MATCH_BYTES].encode()[:MATCH_BYTES].decode("utf-8", "ignore")
