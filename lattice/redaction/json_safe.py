"""Replacing arbitrary ranges of bytes with markers in such a way that JSON and UTF-8 stay valid.

The rules choose their own edges. A known secret is found wherever its bytes are: it may begin inside
an escape, be a number, or run across the quotes between two strings.
"""

from collections.abc import Iterable, Iterator

from lattice.redaction.markers import Edit, Span, merged
from lattice.redaction.patterns import JSON_SCALAR, Pattern, before, quote_length
from objects_format.markers import marker

_KIND = "secret"
_MARKER = marker(_KIND)

_TOKEN = Pattern(rf'"(?:[^"\\\n]|\\.)*"|{JSON_SCALAR}')
_JSON = Pattern(rf"(?:\xef\xbb\xbf)?(?:{_TOKEN.source}|[\s,:\[\]{{}}])*")
_OUTSIDE_STRINGS = b"0123456789+-.,:[]{} \t\r\nEtruefalsenullNaNInfinity"

_HEX = "[0-9a-fA-F]"
_CHARACTER = Pattern(
    rf'\\+u[dD][89abAB]{_HEX}{{2}}\\+u{_HEX}{{4}}|\\+(?:u{_HEX}{{4}}|[bfnrt/"])|[\xc2-\xf4][\x80-\xbf]{{1,3}}'
)
_BACKSLASHES = Pattern(r"\\+")
_INNER_MEMBER = Pattern(r'(\\+"): ?(-?[\d.]*)$')
_REST_OF_NUMBER = Pattern(r"([\d.]*)(?:[,}]|\\+n)")
_NUMBER = Pattern(JSON_SCALAR)


def json_safe_edits(data: bytes, ranges: Iterable[tuple[int, int]]) -> list[Edit]:
    """Return sorted edits that replace `ranges`, with their edges moved out of escapes and characters."""
    spans = merged((start, end, _KIND) for start, end in ranges)
    spans = merged((_start(data, start), _end(data, end), _KIND) for start, end, _ in spans)
    if any(_may_leave_string(data[start:end]) for start, end, _ in spans) and _JSON.covers(data):
        return list(_token_by_token(data, spans))
    return [(start, end, _MARKER) for start, end, _ in spans if start < end]


def _may_leave_string(text: bytes) -> bool:
    return b'"' in text or not text.strip(_OUTSIDE_STRINGS)


def _start(data: bytes, position: int) -> int:
    return _character_around(data, position)[0]


def _end(data: bytes, position: int) -> int:
    start, end = _character_around(data, position)
    # A secret that ends in backslashes must leave those that spell the quote or line break after it.
    if start < end and data[end - 1] == ord('"'):
        return end - quote_length(end - start)
    if start < end and data[end - 1] in b"nrt":
        return end - 1 - quote_length(end - 1 - start)
    return end


def _character_around(data: bytes, position: int) -> tuple[int, int]:
    """The escape, UTF-8 sequence or run of backslashes that `position` splits; empty if none."""
    low = max(0, position - 24)
    while low and data[low - 1 : low] == b"\\":
        low -= 1
    high = _BACKSLASHES.skip(data, position) + 24
    for pattern in (_CHARACTER, _BACKSLASHES):
        for found in pattern.finditer(data, low, high):
            if found.start() < position < found.end():
                return found.span()
    return position, position


def _token_by_token(data: bytes, spans: list[Span]) -> Iterator[Edit]:
    """Replace the part of each string that a span covers, and turn a covered number into a string."""
    first = 0
    for token in _TOKEN.finditer(data):
        low, high = token.span()
        while first < len(spans) and spans[first][1] <= low:
            first += 1
        last = first
        while last < len(spans) and spans[last][0] < high:
            last += 1
        if data[low : low + 1] == b'"':
            parts = ((max(start, low + 1), min(end, high - 1)) for start, end, _ in spans[first:last])
            yield from dict.fromkeys(_in_string(data, start, end) for start, end in parts if start < end)
        elif first < last:
            yield low, high, b'"' + _MARKER + b'"'


def _in_string(data: bytes, start: int, end: int) -> Edit:
    """A string may hold JSON in turn, where a member that is a number needs escaped quotes."""
    member, rest = _INNER_MEMBER.search(before(data, start, 64)), _REST_OF_NUMBER.match(data, end, end + 64)
    if member and rest:
        low, high, quote = start - len(member.group(2)), rest.end(1), member.group(1)
        if len(quote) % 2 == 0 and _NUMBER.covers(data[low:high]):
            return low, high, quote + _MARKER + quote
    return start, end, _MARKER
