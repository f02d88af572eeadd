"""The marker that takes a secret's place: writing it, and reading around it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate

from lattice.redaction.patterns import Pattern
from objects_format.markers import MARKER_PATTERN
from objects_format.markers import OPENING as OPENING
from objects_format.markers import marker as marker

Span = tuple[int, int, str]
"""Where a secret starts and ends, and its kind."""

Edit = tuple[int, int, bytes]
"""A range of bytes and what replaces it."""

MARKER = Pattern(MARKER_PATTERN)
_LONGEST = len(OPENING) + 33

# A known secret that was a JSON number gained quotes along with its marker.
_HOLE = Pattern(rf'\\*"\[REDACTED:secret\]\\*"|{MARKER.source}')


def merged(spans: Iterable[Span]) -> list[Span]:
    """Sort spans and join those that overlap. The one that starts first names the kind."""
    result: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if result and start < result[-1][1]:
            first, last, kind = result.pop()
            start, end = first, max(last, end)
        result.append((start, end, kind))
    return result


def edited(data: bytes, edits: list[Edit]) -> bytes:
    """Apply sorted edits that do not overlap. With none, `data` itself comes back."""
    if not edits:
        return data
    view, position = memoryview(data), 0
    pieces: list[bytes | memoryview] = []
    for start, end, replacement in edits:
        pieces += view[position:start], replacement
        position = end
    return b"".join([*pieces, view[position:]])


def marked(data: bytes, spans: list[Span]) -> bytes:
    return edited(data, [(start, end, marker(kind)) for start, end, kind in spans])


def before_marking(later: list[Span], earlier: list[Span]) -> Iterator[Span]:
    """Move spans of `marked(data, earlier)` to where they are in `data`."""
    shifts = [0, *accumulate(end - start - len(marker(kind)) for start, end, kind in earlier)]
    marker_starts = [start - shift for (start, _, _), shift in zip(earlier, shifts, strict=False)]
    for start, end, kind in later:
        low, high = (edge + shifts[bisect_left(marker_starts, edge)] for edge in (start, end))
        yield low, high, kind


def touches_marker(data: bytes, start: int, end: int) -> bool:
    low, high = max(0, start - _LONGEST), end + _LONGEST
    if data.find(OPENING, low, high) < 0:
        return False
    return any(found.start() < end and start < found.end() for found in MARKER.finditer(data, low, high))


def matches_around_markers(stored: bytes, source: bytes) -> bool:
    """Whether `source` is `stored` with at least one byte in the place of each marker."""
    if stored == source or not MARKER.search(stored):
        return stored == source
    first, *middle, last = _between_markers(stored)
    position, limit = len(first), len(source) - len(last)
    for piece in middle:
        # The earliest place leaves the most room for the rest, so no choice is ever revisited.
        position = source.find(piece, position + 1, limit)
        if position < 0:
            return False
        position += len(piece)
    return position < limit and source.startswith(first) and source.endswith(last)


def _between_markers(stored: bytes) -> list[bytes]:
    edges = [0, *(edge for hole in _HOLE.finditer(stored) for edge in hole.span()), len(stored)]
    return [stored[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
