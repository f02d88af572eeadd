"""Credentials as HTTP carries them: authorization headers, and passwords in URLs and `curl -u`."""

from lattice.redaction.looks import is_placeholder, looks_encoded, looks_generated
from lattice.redaction.markers import Span, touches_marker
from lattice.redaction.patterns import BASE64, BLANK, COLOUR, QUOTE, SLASH, Pattern, before

HEADER_TRIGGER = rf"(?i:authorization){COLOUR}*{QUOTE}?\]?{BLANK}*[:=,]|(?i:bearer) "
URL_TRIGGER = rf""":{SLASH}{SLASH}[^\s/:"'\\?#\[]*:"""
CURL_TRIGGER = rf" (?:-u ?|--user[ =]){QUOTE}?[\w.@+-]+:"

_SCHEME = Pattern(
    rf">?{BLANK}*\[?[bf]?{QUOTE}?((?i:bearer|basic|token|bot|api-?key|key|negotiate|ntlm|oauth|ssws){BLANK}+)?"
)
_CREDENTIAL = Pattern(rf"(?:{BASE64}|[_~-])(?:[.:|%]?(?:{BASE64}|[_~-]))*")
_DOTTED_NAME = Pattern(r"[A-Za-z_]+\d*(?:[._][A-Za-z_]+\d*)+")
_NUMBER = Pattern(r"[-+\d.eE]+")

_CHARACTER = r"""(?:[^\x00-\x20"'`\\/]|\\+u[0-9a-fA-F]{4})"""
# A password may hold an `@` or a slash that should have been encoded; the last `@` ends it.
_URL_PASSWORD = Pattern(rf"({_CHARACTER}+|(?:[\w+=-]|{SLASH})+)@[\w\[$<{{]")
_PORT = Pattern(r"\d+(?:[/\\?#,;)\]].*)")
_CURL_PASSWORD = Pattern(rf"(?:{_CHARACTER}|{SLASH})+")
_REACH = 512


def find_header(data: bytes, start: int, end: int) -> list[Span]:
    scheme = _SCHEME.match(data, end, end + _REACH)
    found = _CREDENTIAL.match(data, scheme.end(), scheme.end() + _REACH) if scheme else None
    if not scheme or not found or touches_marker(data, start, found.end() + 1):
        return []
    text = found.group()
    if is_placeholder(text) or _DOTTED_NAME.covers(text) or data.startswith((b"(", b"..."), found.end()):
        return []
    if data[end - 1 : end] != b" " and scheme.group(1):
        is_secret = looks_generated(text) or looks_encoded(text) or not text.isalpha() or len(text) >= 16
    else:
        is_secret = looks_generated(text) and data[end - 1 : end] != b","
    if len(text) < 6 or not is_secret or (_NUMBER.covers(text) and not scheme.group(1)):
        return []
    return [(found.start(), _CREDENTIAL.skip(data, found.start()), "authorization")]


def find_url_password(data: bytes, start: int, end: int) -> list[Span]:
    found = _URL_PASSWORD.match(data, end, end + _REACH)
    if not found or _PORT.covers(found.group(1)):
        return []
    return _password(data, *found.span(1))


def find_curl_password(data: bytes, start: int, end: int) -> list[Span]:
    """`-u name:word` is a user and a group to most other programs."""
    found = _CURL_PASSWORD.match(data, end, end + _REACH)
    if not found or b"curl " not in before(data, start + 1, _REACH) or found.group().isdigit():
        return []
    return _password(data, *found.span())


def _password(data: bytes, start: int, end: int) -> list[Span]:
    if is_placeholder(data[start:end]) or touches_marker(data, start, end):
        return []
    return [(start, end, "password")]
