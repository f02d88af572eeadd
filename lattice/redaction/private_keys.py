"""Private keys, found by walking from either armour line through the base64 beside it.

Walking by words rather than lines passes over whatever a tool put between them: line numbers, diff
signs, quotes or spaces. The armour stays, to show what was there.
"""

from collections.abc import Iterable, Iterator

from lattice.redaction.heuristics import looks_encoded
from lattice.redaction.markers import Span
from lattice.redaction.patterns import BASE64, COLOUR, JSON_SCALAR, Match, Pattern, before
from objects_format.markers import OPENING

TRIGGER = Pattern(r"(?:PRIVATE|SECRET) KEY(?: BLOCK)? ?-----?|Private-Lines: \d+")

_CLOSING = Pattern("----|Private-")
_END_LINE = Pattern(r"-+ ?END [A-Z0-9 ]*$")
# Escapes are matched only to be passed over, so that no word begins with the `n` of `\n`.
_WORD_OR_ESCAPE = Pattern(rf"{COLOUR}|{BASE64}+|\\+(?:u[0-9a-fA-F]{{4}}|[nrtbf])?")
_WORD = Pattern(BASE64 + "+")
_NO_KEY = Pattern(rf"[+=/]*{JSON_SCALAR}?|\d+[eE]\+?\d*|[eE]\+?\d*")
_LINE_END = Pattern(r"""[\r\n\\"'\x1b]|\z| +(?:-|=|\z)""")
_NEXT_MEMBER = Pattern(r'"\s*:')
_NAME = Pattern(rf'{BASE64}+(?:_|\\*"\s*:)|[0-9A-F]{{16,32}}\b')
_PROSE = Pattern(r".{0,3}|[A-Z]?[a-z\d/\\]*")

_LONGEST_GAP = 256  # Room for the headers of an encrypted or PGP key.
_LONGEST_KEY = 1 << 15


def find(data: bytes, start: int, end: int) -> list[Span]:
    """Find the body of the key whose `BEGIN` or `END` line is the trigger."""
    context = before(data, start, 40)
    if end_line := _END_LINE.search(context):
        words = _body_before(data, start - len(end_line.group()))
    else:
        words = _body_after(data, end)
    return _joined(data, words)


def _body_after(data: bytes, start: int) -> list[Match]:
    closing = _CLOSING.search(data, start, start + _LONGEST_KEY)
    words = _words(data, start, closing.start() if closing else start + _LONGEST_KEY)
    lines, rest = _walk(data, words, start)
    # A key that was cut off ends in part of a line, perhaps behind a file name and a line number.
    return lines + _stub(data, rest) if lines else []


def _body_before(data: bytes, end: int) -> list[Match]:
    floor = max(0, end - _LONGEST_KEY)
    words = list(_words(data, max(floor, data.rfind(b"----", floor, end)), end))[::-1]
    lines, rest = _walk(data, words, end)
    if not lines:
        return []
    last = [word for word in words if word.start() > lines[0].start() and _LINE_END.match(data, word.end())]
    return [*_stub(data, rest), *lines[::-1], *last[::-1]]


def _words(data: bytes, start: int, end: int) -> Iterator[Match]:
    for found in _WORD_OR_ESCAPE.finditer(data, start, end):
        if _WORD.covers(found.group()) and not _NO_KEY.covers(found.group()):
            yield found


def _walk(data: bytes, words: Iterable[Match], edge: int) -> tuple[list[Match], list[Match]]:
    """The lines that follow each other away from `edge`, and the other words within reach beyond them."""
    lines: list[Match] = []
    rest: list[Match] = []
    for word in words:
        forwards = word.start() >= edge
        gap = (edge, word.start()) if forwards else (word.end(), edge)
        if not _is_within_key(data, *gap):
            break
        if _is_line(data, word):
            lines.append(word)
            rest, edge = [], word.end() if forwards else word.start()
        else:
            rest.append(word)
    return lines, rest


def _is_within_key(data: bytes, start: int, end: int) -> bool:
    if end - start > _LONGEST_GAP or data.find(OPENING, start, end + len(OPENING)) >= 0:
        return False
    return not _NEXT_MEMBER.search(data, start, end)


def _is_line(data: bytes, word: Match) -> bool:
    text = word.group()[:128]
    if len(text) < 16 or _is_name(data, word):
        return False
    return looks_encoded(text) or (len(text) >= 60 and bool(_LINE_END.match(data, word.end())))


def _stub(data: bytes, words: list[Match]) -> list[Match]:
    """The nearest word that ends its line, if it is more like base64 than like a word."""
    for word in words:
        if _LINE_END.match(data, word.end()):
            return [] if _PROSE.covers(word.group()) or _is_name(data, word) else [word]
    return []


def _is_name(data: bytes, word: Match) -> bool:
    """Ids, member names and a header's checksum stand beside keys, but are no part of them."""
    return before(data, word.start(), 1) == b"_" or bool(_NAME.match(data, word.start(), word.end() + 16))


def _joined(data: bytes, words: list[Match]) -> list[Span]:
    """One span for the whole key, unless its lines are strings of their own."""
    spans: list[Span] = []
    for word in words:
        start, end = word.span()
        if spans and b'"' not in data[spans[-1][1] : start]:
            start = spans.pop()[0]
        spans.append((start, end, "private-key"))
    return spans
