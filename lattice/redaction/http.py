"""Credentials as HTTP carries them: authorization headers, and passwords in URLs and `curl -u`."""

from lattice.redaction.heuristics import is_placeholder, looks_encoded, looks_generated
from lattice.redaction.markers import Span, touches_marker
from lattice.redaction.patterns import BASE64, BLANK, COLOUR, QUOTE, SLASH, Pattern, before

HEADER_TRIGGER = Pattern(rf"(?i:authorization){COLOUR}*{QUOTE}?\]?{BLANK}*[:=,]|(?i:bearer) ")
URL_TRIGGER = Pattern(rf""":{SLASH}{SLASH}[^\s/:"'\\?#\[]*:|https?:{SLASH}{SLASH}\w+@""")
CURL_TRIGGER = Pattern(rf" (?:-[fiksvLS]*u ?|--user[ =]){QUOTE}?[\w.@+-]+:")

_OPENING = Pattern(rf">?{BLANK}*\[?(?:[bf]?{QUOTE})?")
_SCHEME = Pattern(rf"(?i:bearer|basic|token|bot|api-?key|key|negotiate|ntlm|oauth|ssws){BLANK}+")
_CREDENTIAL = Pattern(rf"(?:{BASE64}|[_~-])(?:[.:|%]?(?:{BASE64}|[_~-]))*")
_DOTTED_NAME = Pattern(r"(?:[A-Z]?[a-z]+)+(?:[._](?:[A-Z]?[a-z]+)+)+")
_NUMBER = Pattern(r"[-+\d.eE]+")

_CHARACTER = r"""(?:[^\x00-\x20"'`\\/]|\\+u[0-9a-fA-F]{4})"""
# A password may hold an `@` or a slash that should have been encoded; the last `@` ends it.
_URL_PASSWORD = Pattern(rf"({_CHARACTER}+|(?:[\w+=-]|{SLASH})+)@[\w\[$<{{]")
_PORT = Pattern(r"\d+(?:[/\\?#,;)\]].*)")
_CURL_PASSWORD = Pattern(rf"(?:{_CHARACTER}|{SLASH})+")
_CURL = Pattern(r"curl(?:\.exe)? ")
# What services ask for in place of a password when the user is a token.
_NO_PASSWORD = Pattern(r"(?:x-oauth-basic|[xX])?@")
_REACH = 512


def find_header(data: bytes, start: int, end: int) -> list[Span]:
    """The credential after `Authorization:` and its scheme, or after `Bearer` anywhere."""
    opening = _OPENING.skip(data, end, end + _REACH)
    first = _SCHEME.skip(data, opening, opening + _REACH)
    last = _CREDENTIAL.skip(data, first, first + _REACH)
    if touches_marker(data, start, last + 1) or data.startswith((b"(", b"..."), last):
        return []
    if first == opening and data.endswith(b",", start, end):
        return []  # A list of header names.
    if not _is_credential(data[first:last], has_scheme=first > opening):
        return []
    return [(first, _CREDENTIAL.skip(data, first), "authorization")]


def _is_credential(text: bytes, has_scheme: bool) -> bool:
    if len(text) < 6 or is_placeholder(text) or _DOTTED_NAME.covers(text):
        return False
    if not has_scheme:
        return looks_generated(text) and not _NUMBER.covers(text)
    return looks_encoded(text) or not text.isalpha() or len(text) >= 16


def find_url_password(data: bytes, start: int, end: int) -> list[Span]:
    if data.endswith(b"@", start, end):
        return _token_as_user(data, start, end)
    if _NO_PASSWORD.match(data, end) and (token := _token_as_user(data, start, end)):
        return token
    found = _URL_PASSWORD.match(data, end, end + _REACH)
    if not found or _PORT.covers(found.group(1)):
        return []
    return _password(data, *found.span(1))


def _token_as_user(data: bytes, start: int, end: int) -> list[Span]:
    """`data[start:end]` is a URL's opening, up to the `@` or `:` after its user."""
    user = data.rindex(b"/", start, end) + 1
    return _password(data, user, end - 1) if end - user > 20 and looks_generated(data[user:end]) else []


def find_curl_password(data: bytes, start: int, end: int) -> list[Span]:
    """`-u name:word` is a user and a group to most other programs."""
    found = _CURL_PASSWORD.match(data, end, end + _REACH)
    if not found or not _CURL.search(before(data, start + 1, _REACH)) or found.group().isdigit():
        return []
    return _password(data, *found.span())


def _password(data: bytes, start: int, end: int) -> list[Span]:
    if is_placeholder(data[start:end]) or touches_marker(data, start, end):
        return []
    return [(start, end, "password")]
