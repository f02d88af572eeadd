"""The values of cookies: in headers, on curl's command line and in cookie jars."""

from lattice.redaction.heuristics import looks_generated
from lattice.redaction.literals import is_literal, is_unusual, secret_span
from lattice.redaction.markers import MARKER, Span
from lattice.redaction.patterns import BLANK, QUOTE, SLASH, Pattern
from lattice.redaction.values import Value

_TAB = r"(?:\t|\\+t)"
_NAME = r"[\w.$%-]+"
_VALUE = rf"""(?:[^\x00-\x20"'`\\;,]|{SLASH}|\\+u00(?:2[6bB]|3[dD]))*"""

HEADER_TRIGGER = Pattern(
    rf"(?i:cookies?)(?:{QUOTE}\]?)?{BLANK}*[:=,]{BLANK}*\[?{QUOTE}?{_NAME}="
    rf"|(?i:cookie){QUOTE}, ?{QUOTE}value{QUOTE}: ?{QUOTE}{_NAME}="
    rf"|(?:--cookie| -b) {QUOTE}?{_NAME}="
)
JAR_TRIGGER = Pattern(rf"{_TAB}(?:TRUE|FALSE){_TAB}\d+{_TAB}{_NAME}{_TAB}")

_FIRST_NAME = Pattern(rf"({_NAME})=$")
_NEXT_NAME = Pattern(rf"(?:; ?[\w-]+)*?; ?({_NAME})=")
_COOKIE_VALUE = Pattern(rf"{MARKER.source}|{_VALUE}")
_ATTRIBUTE = Pattern(r"(?i)path|domain|expires|max-age|samesite|priority")
_SESSION_NAME = Pattern(r"(?i)sess|sid|auth|token|jwt|login|remember|csrf|xsrf")
_LONGEST_COOKIE = 4096  # Browsers refuse longer ones.
_MOST_COOKIES = 64


def find_in_header(data: bytes, start: int, end: int) -> list[Span]:
    """Find the secret values in `name=value; name=value`. The trigger ends with the first `=`."""
    found: list[Span] = []
    name = _FIRST_NAME.search(data[start:end])
    position = end
    for _ in range(_MOST_COOKIES):
        if not name:
            break
        value_end = _COOKIE_VALUE.skip(data, position, position + _LONGEST_COOKIE)
        found += _cookie(data, name.group(1), position, value_end)
        if name := _NEXT_NAME.match(data, value_end, value_end + 256):
            position = name.end()
    return found


def find_in_jar(data: bytes, start: int, end: int) -> list[Span]:
    """Find the value in the last column of a cookie file, as curl and wget write it."""
    return _cookie(data, data[start:end], end, _COOKIE_VALUE.skip(data, end, end + _LONGEST_COOKIE))


def _cookie(data: bytes, name: bytes, start: int, end: int) -> list[Span]:
    """Preferences such as `theme=dark` stay."""
    text = data[start:end]
    if _ATTRIBUTE.covers(name) or not is_literal(text):
        return []
    is_session = _SESSION_NAME.search(name) and (is_unusual(text) or len(text) >= 12)
    if is_session or (len(text) >= 12 and looks_generated(text)):
        return secret_span(data, Value(start, end, quoted=True), "cookie")
    return []
