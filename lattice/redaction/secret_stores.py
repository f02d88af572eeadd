"""What secret managers print: AWS, Google Cloud, Azure, Vault and Kubernetes.

There a value is secret because of the document that it stands in, whatever its own name.
"""

from collections.abc import Iterable, Iterator

from lattice.redaction.literals import is_literal, literal_at, secret_span, text_of
from lattice.redaction.markers import Span
from lattice.redaction.patterns import BLANK, JSON_SCALAR, NEWLINE, QUOTE, SLASH, Pattern, before
from lattice.redaction.shell import NOT_SECRET
from lattice.redaction.values import Value

_SPACE = rf"(?:{BLANK}|{NEWLINE})*"
_IS = rf"{QUOTE}?{BLANK}*:{_SPACE}"
# File-reading tools put a number and a tab or an arrow before each line, and diffs a sign.
_NEXT_LINE = rf"{NEWLINE}+(?: *\d+(?:\t|\\+t|\xe2\x86\x92|\\+u2192)|\+)?"

MEMBER_TRIGGER = Pattern(
    rf"(?:SecretString|SecretBinary|RandomPassword|Plaintext{QUOTE}|secret_data){_IS}"
    rf"|payload{_IS}(?:\{{{_SPACE}{QUOTE})?data{_IS}"
)
VALUE_TRIGGER = Pattern(
    rf"Type{_IS}{QUOTE}?SecureString"  # A parameter in AWS.
    rf"|\.vault\.azure\.net{SLASH}secrets{SLASH}|permissions{_IS}{QUOTE}(?:FULL|Full)"  # Azure's keys.
    rf"|httpOnly{QUOTE}: ?true"  # A session cookie, as a browser exports it.
)
KUBERNETES_TRIGGER = Pattern(rf"kind{_IS}{QUOTE}?Secret\b")
VAULT_TRIGGER = Pattern(rf"lease_duration{QUOTE}:|data{QUOTE}:{_SPACE}\{{{_SPACE}{QUOTE}data{QUOTE}:")
VAULT_TABLE_TRIGGER = Pattern(rf"= Data =+{NEWLINE}+Key +Value{NEWLINE}+-+ +-+")

_QUOTE = Pattern(QUOTE)
_OPENS_OBJECT = Pattern(rf"\{{{_SPACE}{QUOTE}")
_JSON_MEMBER = Pattern(rf"{_SPACE}[{{,]{_SPACE}{QUOTE}([^\s\"'\\]+){QUOTE}{BLANK}*:{_SPACE}")
_JSON_SCALAR = Pattern(JSON_SCALAR)
_YAML_LINE = Pattern(rf"{_NEXT_LINE}( +)(?:([\w.-]+): +)?")
_TABLE_ROW = Pattern(rf"{NEWLINE}+([\w.-]+)  +")
_LINE_END = Pattern(rf"{NEWLINE}|\z")
_ENDS_VALUE = Pattern(rf"{BLANK}*(?:{NEWLINE}|\z|{QUOTE}|#)")

_GOOGLE_SECRET = Pattern(r"secrets\\*/|dataCrc32c")
_GOOGLE_PAYLOAD = Pattern(r"[A-Za-z\d+/\\_-]{8,}=*")
_VALUE_MEMBER = Pattern(rf"(?:{QUOTE}|{NEWLINE} *)[vV]alue{_IS}")
_DATA_MEMBER = Pattern(rf"(?:{QUOTE}|{NEWLINE}|\\+t|\\+u2192|[\s\x92+]|^)(?:data|stringData){QUOTE}?:")
_OTHER_DOCUMENT = Pattern(rf"apiVersion{QUOTE}?:|kind{QUOTE}?:|{NEWLINE}---")
_VAULT_DATA = Pattern(rf"{QUOTE}data{QUOTE}:{_SPACE}")
_VAULT_METADATA = Pattern("created_time|deletion_time")

_NEARBY = 1024
_LONGEST_DOCUMENT = 1 << 14
_MOST_MEMBERS = 256

Member = tuple[bytes, Value]
"""A name and its value."""


def find_in_member(data: bytes, start: int, end: int) -> list[Span]:
    """Find the value of AWS's `SecretString` and its like, or of Google's `payload.data`."""
    value = _member_value(data, end)
    if not value:
        return []
    if data.startswith(b"payload", start):
        # Many messages have a payload with data in it.
        names_secret = _GOOGLE_SECRET.search(data, max(0, start - _NEARBY), end + _NEARBY)
        if not names_secret or not _GOOGLE_PAYLOAD.covers(text_of(data, value)):
            return []
    return _secrets_in(data, value)


def find_nearest_value(data: bytes, start: int, end: int) -> list[Span]:
    """Find the `value` of the object that the trigger marks as secret."""
    later = _VALUE_MEMBER.search(data, end, end + _NEARBY)
    earlier = [*_VALUE_MEMBER.finditer(data, max(0, start - _NEARBY), start)][-1:]
    for member in [later, *earlier] if later else earlier:
        between = data[min(member.end(), end) : max(member.start(), start)]
        is_same_object = between.count(b"{") == between.count(b"}") and b"}" not in between.split(b"{")[0]
        if is_same_object and (value := _member_value(data, member.end())):
            return _secrets_in(data, value)
    return []


def find_in_kubernetes(data: bytes, start: int, end: int) -> list[Span]:
    """Find the values under `data` and `stringData`, which may stand before or after `kind: Secret`."""
    floor = max(0, start - _LONGEST_DOCUMENT)
    first = max(floor, *(data.rfind(edge, floor, start) for edge in (b"apiVersion", b"kind", b"\n---")))
    # The document's own `apiVersion` may come right after its `kind`.
    following = _OTHER_DOCUMENT.search(data, end + 24, end + _LONGEST_DOCUMENT)
    last = following.start() if following else end + _LONGEST_DOCUMENT
    found: list[Span] = []
    for member in [*_DATA_MEMBER.finditer(data, first, last)][:2]:
        name_start = data.rfind(b"stringData" if b"string" in member.group() else b"data", 0, member.end())
        context = before(data, name_start, 64)
        indent = len(context) - len(context.rstrip(b" "))
        found += secrets_in_object(data, member.end())
        found += _secret_members(data, _yaml_members(data, member.end(), indent))
    return found


def find_in_vault_json(data: bytes, start: int, end: int) -> list[Span]:
    """Find the values under `data`, or under `data.data` in a versioned secret."""
    if data.startswith(b"data", start):
        is_vault = _VAULT_METADATA.search(data, end, end + _LONGEST_DOCUMENT)
        return secrets_in_object(data, end) if is_vault else []
    member = _VAULT_DATA.search(data, end, end + 128)
    if not member:
        return []
    inner = _JSON_MEMBER.match(data, member.end())
    return secrets_in_object(data, inner.end() if inner and inner.group(1) == b"data" else member.end())


def find_in_vault_table(data: bytes, start: int, end: int) -> list[Span]:
    """Find the values in the table that `vault kv get` prints."""
    members: list[Member] = []
    while len(members) < _MOST_MEMBERS and (row := _TABLE_ROW.match(data, end)):
        value = literal_at(data, row.end())
        if not value:
            break
        members.append((row.group(1), value))
        end = _end_of_line(data, value.end)
    return _secret_members(data, members)


def secrets_in_object(data: bytes, position: int) -> list[Span]:
    """Find the strings in the JSON object at `position`, all of which are secret but for user and host."""
    return _secret_members(data, _json_members(data, position))


def _member_value(data: bytes, position: int) -> Value | None:
    """Read a string, or in YAML a word that ends its line. In JSON a bare word is a number or `null`."""
    value = literal_at(data, position)
    if not value or value.quoted:
        return value
    is_json = b'"' in before(data, position, 64).rsplit(b":", 1)[0][-2:]
    return value if not is_json and _ENDS_VALUE.match(data, value.end) else None


def _secrets_in(data: bytes, value: Value) -> list[Span]:
    """A string that holds a JSON object keeps its structure."""
    if _OPENS_OBJECT.match(data, value.start):
        return secrets_in_object(data, value.start)
    return secret_span(data, value, "credential") if is_literal(text_of(data, value)) else []


def _secret_members(data: bytes, members: Iterable[Member]) -> list[Span]:
    secret = (value for name, value in members if not NOT_SECRET.covers(name))
    return [span for value in secret for span in _secrets_in(data, value)]


def _json_members(data: bytes, position: int) -> Iterator[Member]:
    """Yield the strings of an object, up to the first closing brace or list."""
    for _ in range(_MOST_MEMBERS):
        member = _JSON_MEMBER.match(data, position)
        if not member:
            return
        value = literal_at(data, member.end())
        if value and value.quoted:
            yield member.group(1), value
            position = _QUOTE.skip(data, value.end)
        else:
            position = _JSON_SCALAR.skip(data, member.end())


def _yaml_members(data: bytes, position: int, indent: int) -> Iterator[Member]:
    """Yield the one-word or quoted values on the following lines, while those are indented further."""
    for _ in range(_MOST_MEMBERS):
        line = _YAML_LINE.match(data, position)
        if not line or len(line.group(1)) <= indent:
            return
        value = literal_at(data, line.end())
        if value and line.group(2):
            yield line.group(2), value
        position = _end_of_line(data, line.end())


def _end_of_line(data: bytes, position: int) -> int:
    found = _LINE_END.search(data, position, position + _LONGEST_DOCUMENT)
    return found.start() if found else position
