"""Where the value after a name begins and ends, at any depth of JSON escaping, without parsing.

Two facts keep JSON valid. A run of backslashes is taken together with what it escapes or not at all.
And a quote that closes a JSON string is always followed by `,`, `:`, `]`, `}` or nothing, so such a
quote never opens a value and is never inside one, unless the value's own quotes show it is escaped.
"""

from typing import NamedTuple

from lattice.redaction.patterns import COLOUR, QUOTE, Pattern

LONGEST = 512
"""Values are judged by this many bytes, so that rejecting one takes constant time."""

_OPENING = Pattern(rf"(?:[bru@]|br|rb)?(?:\\*\"\\*\"\\*\"|'''|{QUOTE})")
_QUOTE_OR_BREAK = Pattern(rf"{QUOTE}|[\r\n]")
_AFTER_STRING = Pattern(r"(?:\s|\\+[nrt])*(?:[,:\]}]|\z)")
_COLOURS = Pattern(COLOUR + "*")

_BARE = Pattern(r"""(?:[^\x00-\x20"'`\\]|\\+[^\x00-\x20"'`\\nrt])+""")
_BARE_STOP = Pattern(
    rf"{COLOUR}|\\+u00(?:[01][0-9a-fA-F]|2[027])|(?:<|\\+u003[cC])\\*/|(?:[&;,]|\\+u0026)[A-Za-z_][\w.-]+[=:]"
)
_LONGEST_QUOTED = 1 << 13


class Value(NamedTuple):
    start: int
    end: int
    quoted: bool


def value_at(data: bytes, position: int) -> Value | None:
    """The string literal at `position`, or else the first `LONGEST` bytes of the bare word there."""
    if opening := _OPENING.match(data, position):
        return _quoted(data, opening.end(), opening.group())
    end = bare_end(data, position, position + LONGEST)
    return Value(position, end, quoted=False) if end > position else None


def bare_end(data: bytes, start: int, limit: int | None = None) -> int:
    """A bare word stops at white space, a quote or the next `&name=`, and leaves closing punctuation."""
    end = _BARE.skip(data, start, limit)
    if stop := _BARE_STOP.search(data, start, end):
        end = stop.start()
    return start + len(data[start:end].rstrip(b",;:.)]}\\"))


def _quoted(data: bytes, start: int, opening: bytes) -> Value | None:
    mark, depth = _mark(opening), _backslashes(opening)
    if mark == b'"' and _AFTER_STRING.match(data, start):
        return None
    start = _COLOURS.skip(data, start)
    for found in _QUOTE_OR_BREAK.finditer(data, start, start + _LONGEST_QUOTED):
        text = found.group()
        if text in b"\r\n":
            break
        if _mark(text) == mark and (mark != b'"' or _backslashes(text) == depth or text[-1:] == b"2"):
            return Value(start, found.end() - _own_length(text), quoted=True)
        if _mark(text) == b'"' and not (mark == b'"' and _backslashes(text) > depth):
            if mark == b'"' or _AFTER_STRING.match(data, found.end()):
                break
    # The closing quote was cut off, so only the first word is known to belong to the value.
    end = bare_end(data, start, start + LONGEST)
    return Value(start, end, quoted=False) if end > start else None


def _mark(quote: bytes) -> bytes:
    return {b"2": b'"', b"7": b"'"}.get(quote[-1:], quote[-1:])


def _backslashes(quote: bytes) -> int:
    """How many of the backslashes before a quote escape it: 0, 1, 3 or 7. The rest are text."""
    run = len(quote) - len(quote[:-1].rstrip(b"\\"))
    return (run & -run) - 1


def _own_length(quote: bytes) -> int:
    return _backslashes(quote) + 1 if quote.endswith(b'"') else len(quote)
