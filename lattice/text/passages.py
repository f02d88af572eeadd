"""Cuts long text into passages that can be ranked and shown. A passage is addressed by its byte offset."""

import re
from collections.abc import Iterator

EVENT_SEPARATOR = "\n\n"
"""A record's text is the texts of its events, joined by this."""

PASSAGE_BYTES = 4096
OVERLAP_BYTES = 512
"""A passage cut inside a line runs this far into the next, so no phrase this short is split."""

SHORT_PASSAGE_BYTES = 800
"""A message is also cut into passages of a paragraph or two, so that words which match stand together."""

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


def short_passage_at(data: bytes, start: int) -> bytes:
    """Returns the short passage that begins at `start`. It ends with a line, else a sentence or a word."""
    limit = start + SHORT_PASSAGE_BYTES
    if limit >= len(data):
        return data[start:]
    for mark in (b"\n", b". ", b" "):
        if (at := data.rfind(mark, start + SHORT_PASSAGE_BYTES // 2, limit)) >= 0:
            return data[start : at + len(mark)]
    return data[start : character_start(data, limit)]


def short_passages(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yields the offset and the bytes of each short passage."""
    start = 0
    while passage := short_passage_at(data, start):
        yield start, passage
        start += len(passage)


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
