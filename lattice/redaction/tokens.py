"""Tokens that announce their provider by a prefix, and so need no context."""

from lattice.redaction.heuristics import looks_encoded, looks_generated, syllables
from lattice.redaction.markers import MARKER, OPENING, Span
from lattice.redaction.patterns import COLOUR, Pattern, before
from lattice.redaction.providers import BY_PREFIX

_ESCAPE_BEFORE = Pattern(rf"(?:\\[nrtbf]|\\u[0-9a-fA-F]{{4}}|%[0-9A-Fa-f]{{2}}|{COLOUR})$")
_MARKER_BEFORE = Pattern(MARKER.source + "$")
_BLOB = Pattern(r"(?:[\w+-]|\\*/){40,}")

# No shape needs more than this to be recognised, which bounds the cost of a near miss.
_REACH = 256
_REACH_OF_JWT = 1 << 14


def find(data: bytes, start: int, end: int) -> list[Span]:
    """The token, if there is one, whose prefix is `data[start:end]`."""
    kind, body = BY_PREFIX[data[start:end]]
    if not _starts_word(data, start):
        return []
    limit = end + (_REACH_OF_JWT if kind == "jwt" else _REACH)
    found = body.match(data, end, limit)
    if not found or not _is_filled_in(found.group()[:_REACH]):
        return []
    if found.end() > limit - _REACH // 2:
        return [(start, body.skip(data, end), kind)]
    return [(start, found.end(), kind)] if _ends_word(data, found.end()) else []


def _starts_word(data: bytes, position: int) -> bool:
    """A marker counts as letters, so that cleaning never exposes a word that was not there before."""
    context = before(data, position, 48)
    last = context[-1:]
    if last.isalnum():
        return bool(_ESCAPE_BEFORE.search(context))
    if last == b"\\":
        return data[position] not in b"nrt"
    if last == b"]":
        return not _MARKER_BEFORE.search(context)
    # Every short prefix turns up by chance in images and encrypted reasoning.
    return not (last in b"+/-_" and _BLOB.covers(context) and looks_encoded(context))


def _ends_word(data: bytes, position: int) -> bool:
    return not data[position : position + 1].isalnum() and not data.startswith(OPENING, position)


def _is_filled_in(body: bytes) -> bool:
    """Documentation follows a prefix with `xxxx` or with words: `sk-your-api-key-goes-here`."""
    if b"xxxxxxxx" in body.lower():
        return False
    return looks_generated(body) or any(len(part) >= 16 for part in syllables(body)) or body.isalnum()
