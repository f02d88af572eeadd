"""Cuts long text into passages that can be ranked and shown. A passage is addressed by its byte offset."""

import re
from collections.abc import Iterator

EVENT_SEPARATOR = "\n\n"
"""A record's text is the texts of its events, joined by this."""

PASSAGE_BYTES = 4096
OVERLAP_BYTES = 512
"""A passage cut inside a line runs this far into the next, so no phrase this short is split."""

_TERMINAL_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,512}(?:\x07|\x1b\\)|[()][0-9A-B])"


def readable(data: bytes) -> str:
    """Decodes bytes as text, without colour codes, and with U+FFFD for whatever is not UTF-8."""
    text = data.decode("utf-8", "replace")
    return re.sub(_TERMINAL_ESCAPE, "", text) if "\x1b" in text else text


def without_colour(data: bytes) -> bytes:
    """Removes colour codes. Bytes that hold no escape character are returned as they are."""
    return readable(data).encode() if b"\x1b" in data else data


def character_start(data: bytes, offset: int) -> int:
    """Returns `offset`, moved back to the start of the UTF-8 character that it falls in."""
    for start in range(offset, max(offset - 4, -1), -1):
        if start >= len(data) or data[start] & 0xC0 != 0x80:  # Only later bytes begin with the bits 10.
            return min(start, len(data))
    return offset


def passage_at(data: bytes, start: int) -> bytes:
    """Returns the passage that begins at the offset `start`."""
    _, end = _bounds(data, start)
    return data[start:end]


def passages(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yields the offset and the bytes of each passage."""
    start = 0
    while start < len(data):
        following, end = _bounds(data, start)
        yield start, data[start:end]
        start = following


def _bounds(data: bytes, start: int) -> tuple[int, int]:
    """Returns where the next passage begins and where the passage at `start` ends.

    The cut falls after a line if it can, else after a word, else between two characters.
    """
    limit = start + PASSAGE_BYTES
    if limit >= len(data):
        return len(data), len(data)
    newline = data.rfind(b"\n", start + PASSAGE_BYTES // 2, limit)
    if newline >= 0:
        return newline + 1, newline + 1
    space = data.rfind(b" ", limit - OVERLAP_BYTES, limit)
    cut = space + 1 if space >= 0 else character_start(data, limit)
    return cut, character_start(data, cut + OVERLAP_BYTES)
