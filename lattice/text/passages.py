"""Long text in pieces that can be ranked and shown, addressed by byte offset."""

import re
from collections.abc import Iterator

EVENT_SEPARATOR = "\n\n"
"""A record's text is the texts of its events, joined by this."""

PASSAGE_BYTES = 4096
OVERLAP_BYTES = 512
"""A passage cut inside a line runs this far into the next, so no phrase this short is split."""

_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,512}(?:\x07|\x1b\\)|[()][0-9A-B])"


def readable(data: bytes) -> str:
    """Bytes as text, without colour codes, and with U+FFFD for whatever is not UTF-8."""
    text = data.decode("utf-8", "replace")
    return re.sub(_ESCAPE, "", text) if "\x1b" in text else text


def without_colour(data: bytes) -> bytes:
    return readable(data).encode() if b"\x1b" in data else data


def character_start(data: bytes, offset: int) -> int:
    """`offset`, moved back to the start of the UTF-8 character that it falls in."""
    for start in range(offset, max(offset - 4, -1), -1):
        if start >= len(data) or data[start] & 0xC0 != 0x80:
            return min(start, len(data))
    return offset


def passage_at(data: bytes, start: int) -> bytes:
    return data[start : _bounds(data, start)[1]]


def passages(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each passage with its offset."""
    start = 0
    while start < len(data):
        following, end = _bounds(data, start)
        yield start, data[start:end]
        start = following


def _bounds(data: bytes, start: int) -> tuple[int, int]:
    """Where the next passage begins, and where this one ends."""
    limit = start + PASSAGE_BYTES
    if limit >= len(data):
        return len(data), len(data)
    if line_end := data.rfind(b"\n", start + PASSAGE_BYTES // 2, limit) + 1:
        return line_end, line_end
    cut = data.rfind(b" ", limit - OVERLAP_BYTES, limit) + 1 or character_start(data, limit)
    return cut, character_start(data, cut + OVERLAP_BYTES)
