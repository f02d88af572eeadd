"""Reading the string or word at a place where a secret is expected, and judging whether it is one.

The judges go from trusting to strict. A rule picks one by how sure it is of the place: anything after
`sshpass -p` is a password, but after "the password is" only a random string is.
"""

import re

from lattice.redaction.heuristics import is_placeholder, looks_generated, syllables
from lattice.redaction.markers import Span, touches_marker
from lattice.redaction.patterns import COLOUR, JSON_SCALAR, QUOTE, Pattern
from lattice.redaction.values import LONGEST, Value, opening_quote_at, value_at

LONGEST_WORD = 4096
"""No more of a word is read until it has been judged a secret."""

_QUOTE = Pattern(QUOTE)
_WORD_STOP = Pattern(
    r"""\\*[\x00-\x20"'`]|\\+(?:[nrt]|u00[01][0-9a-fA-F]|u002[027])"""
    rf"|{COLOUR}|&&|\|\||\\+u0026\\+u0026|(?:<|\\+u003[cC])\\*/"
)
_STRING_OPENING_WITH_PUNCTUATION = Pattern(r'(\\*")([,:\]}][^\s"\\]+)(\\*")')
_BETWEEN_JSON_STRINGS = Pattern(rf"(?:{JSON_SCALAR}|[,:\[\]{{}}])*")

_INTERPOLATION = Pattern(r"\$\{\w|\$\([a-z]+[ )]|\{\{|\$[A-Z][A-Z\d_]{3,}(?:$|\W)|^\\*\$[a-z_\d]+$")
_NOT_AN_ARGUMENT = Pattern(r"(?:--?[a-zA-Z][\w-]*(?:=.*)?|(?:[<>(\[|#]|\\+u003[ce]).*|\$\w+)")
_PLAIN_WORDS = Pattern(r"[A-Za-z]+(?:[-_./][A-Za-z]+)*[?!:]?")
_PROSE = """
    about after again also and are argument arguments because before but can command does flag flags for
    has have here instead into its may must needs only option options parameter prompt prompts should
    takes than that then there they via was when which while will with without works would you
"""
_PROSE_WORDS = frozenset(_PROSE.encode().split())

_CALL_OR_SUBSCRIPT = Pattern(r"[&*!]?[A-Z]?[a-z_]{3}[\w.:>-]*(?:[(\[][\w.,:&*$()\[\]+-]*)?[)\]]")
# No language puts a letter right behind the bracket that closes a call, though Go's types do: `map[k]v`.
_TEXT_AFTER_BRACKETS = Pattern(r"[A-Za-z\d][(\[{][^()\[\]{}]*(?:[)\]}][A-Za-z\d#@]|\d[)\]}]!)")


def literal_at(data: bytes, position: int) -> Value | None:
    """Read the string literal at `position`, or else the start of the word there."""
    if opening_quote_at(data, position):
        value = value_at(data, position)
        if value and value.quoted:
            return value
        if _QUOTE.match(data, position):
            return value or _string_opening_with_punctuation(data, position)
    end = _word_end(data, position, position + LONGEST_WORD)
    return Value(position, end, quoted=False) if end > position else None


def _string_opening_with_punctuation(data: bytes, position: int) -> Value | None:
    """A quote before `,`, `:`, `]` or `}` usually closes a JSON string, but not if a password follows."""
    found = _STRING_OPENING_WITH_PUNCTUATION.match(data, position, position + LONGEST)
    if not found or found.group(1) != found.group(3):
        return None
    if _BETWEEN_JSON_STRINGS.covers(found.group(2)) or not is_random(found.group(2)):
        return None
    return Value(found.start(2), found.end(2), quoted=True)


def _word_end(data: bytes, start: int, limit: int | None = None) -> int:
    stop = _WORD_STOP.search(data, start, limit)
    word = data[start : stop.start() if stop else limit]
    return start + len(word.rstrip(b";|&\\"))


def text_of(data: bytes, value: Value) -> bytes:
    """Return the part of a value by which it is judged, without punctuation of the text around it."""
    text = data[value.start : min(value.end, value.start + LONGEST)]
    if value.quoted:
        return text
    text = text.rstrip(b".,;")
    for opening, closing in (b"()", b"[]", b"{}"):
        if text and text[-1] == closing and text.count(closing) > text.count(opening):
            text = text[:-1]
    return text.rstrip(b"\\")


def secret_span(data: bytes, value: Value, kind: str) -> list[Span]:
    """Return the span that replaces `value`, or none if it is an option, prose or already a marker."""
    text = text_of(data, value)
    if touches_marker(data, value.start, value.end):
        return []
    if value.quoted:
        return [(value.start, value.end, kind)]
    if text.lower() in _PROSE_WORDS or (_NOT_AN_ARGUMENT.covers(text) and not is_random(text)):
        return []
    # A long word was read only in part.
    is_long = value.end - value.start > LONGEST // 2
    end = _word_end(data, value.start) if is_long else value.start + len(text)
    return [] if touches_marker(data, value.start, end) else [(value.start, end, kind)]


def is_literal(text: bytes) -> bool:
    """Accept anything but a variable or a placeholder."""
    if len(text) < 3 or text[:1].isspace() or _INTERPOLATION.search(text):
        return False
    return not is_placeholder(text) or is_random(text)


def is_unusual(text: bytes) -> bool:
    """Accept a literal that could not be a word of a sentence or the name of a variable."""
    if len(text) < 6 or b" " in text or not is_literal(text) or _CALL_OR_SUBSCRIPT.covers(text):
        return False
    if text.startswith(b"pass:"):
        return False  # OpenSSL's prefix, which another rule leaves in place.
    return not _PLAIN_WORDS.covers(text) or looks_generated(text)


def is_random(text: bytes) -> bool:
    """Accept what a password generator makes, even with brackets and punctuation that resemble code."""
    if len(text) < 8 or b" " in text or b"\\" in text or b"..." in text or b"a-z" in text:
        return False
    if _INTERPOLATION.search(text) or _CALL_OR_SUBSCRIPT.covers(text):
        return False
    parts = syllables(text)
    if _TEXT_AFTER_BRACKETS.search(text) and b"map[" not in text and any(map(bytes.isdigit, parts)):
        return True
    has_both_cases = text.lower() != text != text.upper()
    has_short_parts = sum(map(len, parts)) <= 2.5 * len(parts)
    changes_within_words = len(parts) - len(re.findall(rb"[A-Za-z\d]+", text))
    rare_signs = len(re.findall(rb"[#%^~@!$]", text))
    return has_both_cases and has_short_parts and changes_within_words + rare_signs >= 2
