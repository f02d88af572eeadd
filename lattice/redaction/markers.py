"""Puts markers in the place of secrets, and reads around them. `objects_format.markers` spells the marker."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate

from lattice.redaction.patterns import Pattern
from objects_format.markers import MARKER_PATTERN, OPENING, marker

Span = tuple[int, int, str]
"""Where a secret starts and ends, and its kind."""

Edit = tuple[int, int, bytes]
"""A range of bytes and what replaces it."""

MARKER = Pattern(MARKER_PATTERN)
_LONGEST_MARKER = len(OPENING) + 33  # The longest kind, and the closing bracket.

# A known secret that was a JSON number gained quotes along with its marker.
_MARKER_WITH_QUOTES = Pattern(rf'\\*"\[REDACTED:secret\]\\*"|{MARKER.source}')


def merged(spans: Iterable[Span]) -> list[Span]:
    """Sorts spans and joins those that overlap. The span that starts first gives the kind."""
    result: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if result and start < result[-1][1]:
            first_start, first_end, first_kind = result[-1]
            result[-1] = (first_start, max(first_end, end), first_kind)
        else:
            result.append((start, end, kind))
    return result


def edited(data: bytes, edits: list[Edit]) -> bytes:
    """Applies edits, which must be sorted and must not overlap. With no edits, returns `data` itself."""
    if not edits:
        return data
    view = memoryview(data)
    position = 0
    pieces: list[bytes | memoryview] = []
    for start, end, replacement in edits:
        pieces += view[position:start], replacement
        position = end
    return b"".join([*pieces, view[position:]])


def marked(data: bytes, spans: list[Span]) -> bytes:
    """Returns `data` with a marker in the place of each span."""
    return edited(data, [(start, end, marker(kind)) for start, end, kind in spans])


def before_marking(later: list[Span], earlier: list[Span]) -> Iterator[Span]:
    """Maps the spans `later`, found in `marked(data, earlier)`, back to their places in `data`."""
    # shifts[n] is how many bytes shorter the first n markers have made the text.
    shifts = [0, *accumulate(end - start - len(marker(kind)) for start, end, kind in earlier)]
    marker_starts = [start - shift for (start, _, _), shift in zip(earlier, shifts, strict=False)]
    for start, end, kind in later:
        original_start = start + shifts[bisect_left(marker_starts, start)]
        original_end = end + shifts[bisect_left(marker_starts, end)]
        yield original_start, original_end, kind


def touches_marker(data: bytes, start: int, end: int) -> bool:
    """Returns whether a marker overlaps `data[start:end]`."""
    low = max(0, start - _LONGEST_MARKER)
    high = end + _LONGEST_MARKER
    if data.find(OPENING, low, high) < 0:
        return False
    return any(found.start() < end and start < found.end() for found in MARKER.finditer(data, low, high))


def matches_around_markers(stored: bytes, source: bytes) -> bool:
    """Returns whether `source` is `stored` with at least one byte in the place of each marker."""
    if stored == source or not MARKER.search(stored):
        return stored == source
    first, *middle, last = _between_markers(stored)
    position = len(first)
    limit = len(source) - len(last)
    for piece in middle:
        # The earliest place leaves the most room for the rest, so no choice is ever revisited.
        position = source.find(piece, position + 1, limit)
        if position < 0:
            return False
        position += len(piece)
    return position < limit and source.startswith(first) and source.endswith(last)


def _between_markers(stored: bytes) -> list[bytes]:
    """Splits `stored` at its markers."""
    pieces = []
    position = 0
    for found in _MARKER_WITH_QUOTES.finditer(stored):
        pieces.append(stored[position : found.start()])
        position = found.end()
    return [*pieces, stored[position:]]
