"""Bounded parts of a long text: a range of bytes, or the lines that match.

The text comes in blocks, and only the part asked for is kept.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.redaction.markers import touches_marker
from lattice.text.passages import character_start, readable

DEFAULT_WINDOW_BYTES = 8192
DEFAULT_MATCHES = 20
MATCH_BYTES = 2048
_MARGIN_BYTES = 64
"""Kept on both sides of a range, to see a character or a redaction marker that its edge cuts."""


class LineMatch(Struct, frozen=True, omit_defaults=True):
    """A line that matches. In a conversation, `id` is its record, and `line` is that record's line.

    A log that is not JSONL has no lines, so there `line` is the record's number, from 1.
    """

    line: int
    text: str
    id: str | None = None


class Excerpt(Struct, frozen=True):
    """The bytes from `start` up to `end` of a text of `total` bytes."""

    text: str
    start: int
    end: int
    total: int
    redacted: bool


def byte_range(blocks: Iterable[bytes], offset: int, limit: int | None) -> Iterator[bytes]:
    """Yields exactly the `limit` bytes from `offset` on, and reads no block beyond them."""
    position = 0
    for block in blocks:
        stop = None if limit is None else offset + limit - position
        yield block[max(0, offset - position) : stop]
        position += len(block)
        if limit is not None and position >= offset + limit:
            return


def excerpt(blocks: Iterable[bytes], offset: int, limit: int | None) -> Excerpt:
    """Returns a range of the text that splits no UTF-8 character, and holds at least one if any is left."""
    first = max(0, offset - _MARGIN_BYTES)
    kept = bytearray()
    total = 0
    for block in blocks:
        stop = None if limit is None else max(0, offset + limit + _MARGIN_BYTES - total)
        kept += block[max(0, first - total) : stop]
        total += len(block)
    if offset > total:
        raise InvalidArgument(f"The offset {offset:,} is past the end: there are {total:,} bytes.")
    data = bytes(kept)
    start = character_start(data, offset - first)
    end = len(data) if limit is None else character_start(data, min(start + limit, len(data)))
    if end <= start:
        end = next((at for at in range(start + 1, len(data)) if character_start(data, at) == at), len(data))
    text = data[start:end].decode("utf-8", "replace")
    return Excerpt(text, first + start, first + end, total, touches_marker(data, start, end))


def matching_lines(blocks: Iterable[bytes], text: str) -> Iterator[LineMatch]:
    """Yields the lines that have `text` in any letter case."""
    needle = text.lower()
    for number, line in enumerate(map(readable, _lines(blocks)), 1):
        if needle in line.lower():
            yield LineMatch(number, _around(line.rstrip("\r"), needle))


def page(matches: Iterable[LineMatch], skip: int, limit: int) -> tuple[list[LineMatch], bool]:
    """Returns `limit` matches after the first `skip`, and whether there are more."""
    found = list(islice(islice(matches, skip, None), limit + 1))
    return found[:limit], len(found) > limit


def _lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    unfinished: list[bytes] = []
    for block in blocks:
        *lines, rest = block.split(b"\n")
        if lines:
            yield b"".join([*unfinished, lines[0]])
            yield from lines[1:]
            unfinished = []
        unfinished.append(rest)
    if last := b"".join(unfinished):
        yield last


def _around(line: str, needle: str) -> str:
    """Returns the line, or of a long one the part from shortly before `needle`."""
    if len(line.encode()) <= MATCH_BYTES:
        return line
    start = max(0, line.lower().find(needle) - MATCH_BYTES // 16)
    return line[start : start + MATCH_BYTES].encode()[:MATCH_BYTES].decode("utf-8", "ignore")
