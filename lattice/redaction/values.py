"""Where the value after a name begins and ends, at any depth of JSON escaping, without parsing.

Two facts keep JSON valid. A run of backslashes is taken together with what it escapes or not at all.
And a quote that closes a JSON string is always followed by `,`, `:`, `]`, `}` or nothing, so such a
quote never opens a value and is never inside one, unless the value's own quotes show it is escaped.
"""

from typing import NamedTuple, Self

from lattice.redaction.patterns import COLOUR, QUOTE, Match, Pattern, quote_length

LONGEST = 512
"""Values are judged by this many bytes, so that rejecting one takes constant time."""

_OPENING = Pattern(rf"(?:[bru@]|br|rb)?(?:\\*\"\\*\"\\*\"|'''|{QUOTE})")
_FIRST_BYTES_OF_OPENING = b"bru@\\\"'`"
_QUOTE_OR_BREAK = Pattern(rf"{QUOTE}|[\r\n]")
_AFTER_STRING = Pattern(r"(?:\s|\\+[nrt])*(?:[,:\]}]|\z)")
_COLOURS = Pattern(COLOUR + "*")

_BARE_STOP = Pattern(
    r"""\\*[\x00-\x20"'`]|\\+(?:[nrt]|u00[01][0-9a-fA-F]|u002[027])"""
    rf"|{COLOUR}|(?:<|\\+u003[cC])\\*/|(?:[&;,]|\\+u0026)[A-Za-z_][\w.-]+[=:]"
)
_LONGEST_QUOTED = 1 << 13


class Value(NamedTuple):
    start: int
    end: int
    quoted: bool


class _Quote(NamedTuple):
    mark: bytes
    escapes: int
    """How many of the backslashes before a double quote escape it: 0, 1, 3 or 7. The rest are text."""
    length: int

    @classmethod
    def read(cls, text: bytes) -> Self:
        if not text.endswith(b'"'):
            return cls(text[-1:], 0, len(text))
        length = quote_length(len(text) - len(text[:-1].rstrip(b"\\")))
        return cls(b'"', length - 1, length)


def value_at(data: bytes, position: int) -> Value | None:
    """Read the string literal at `position`, or else the first `LONGEST` bytes of the bare word there."""
    if opening := opening_quote_at(data, position):
        return _quoted(data, opening.end(), _Quote.read(opening.group()))
    return _bare(data, position)


def opening_quote_at(data: bytes, position: int) -> Match | None:
    """Match the quote that opens a string literal, with any prefix such as Python's `b`."""
    if data[position : position + 1] not in _FIRST_BYTES_OF_OPENING:
        return None  # The usual case, and far cheaper to see here than by a call of RE2.
    return _OPENING.match(data, position)


def bare_end(data: bytes, start: int, limit: int | None = None) -> int:
    """A bare word stops at white space, a quote or the next `&name=`, and leaves closing punctuation."""
    stop = _BARE_STOP.search(data, start, limit)
    end = stop.start() if stop else limit
    return start + len(data[start:end].rstrip(b",;:.)]}\\"))


def _bare(data: bytes, start: int) -> Value | None:
    end = bare_end(data, start, start + LONGEST)
    return Value(start, end, quoted=False) if end > start else None


def _quoted(data: bytes, start: int, opening: _Quote) -> Value | None:
    if opening.mark == b'"' and _AFTER_STRING.match(data, start):
        return None
    start = _COLOURS.skip(data, start)
    for found in _QUOTE_OR_BREAK.finditer(data, start, start + _LONGEST_QUOTED):
        quote = _Quote.read(found.group())
        if (quote.mark, quote.escapes) == (opening.mark, opening.escapes):
            return Value(start, found.end() - quote.length, quoted=True)
        if quote.mark in b"\r\n" or _ends_outer_string(data, found.end(), quote, opening):
            break
    # The closing quote was cut off, so only the first word is known to belong to the value.
    return _bare(data, start)


def _ends_outer_string(data: bytes, end: int, quote: _Quote, opening: _Quote) -> bool:
    if quote.mark == opening.mark == b'"':
        return quote.escapes < opening.escapes
    return quote.mark == b'"' and bool(_AFTER_STRING.match(data, end))
