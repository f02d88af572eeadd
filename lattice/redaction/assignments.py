"""Values that are secret because of the name they are given: `DB_PASSWORD=…`, `"apiKey": "…"`."""

from typing import NamedTuple

from lattice.redaction.looks import is_placeholder, looks_generated, syllables
from lattice.redaction.markers import Span, touches_marker
from lattice.redaction.patterns import BLANK, COLOUR, JSON_SCALAR, NEWLINE, QUOTE, Pattern, before
from lattice.redaction.values import LONGEST, Value, bare_end, value_at

_PASSWORD = "pass(?:word|wd|phrase)"
_KEY_USES = (
    "api|access|secret|private|signing|encryption|master|account|license|client|auth|app|subscription|role"
)
_SUFFIX = r"(?:[_-]?\d\d?|[_-](?:prod|production|staging|dev|test|live|base|value|hex|b64|base64))?"
_KEYWORD = (
    rf"(?:(?i:{_PASSWORD}|pwd|pass|secret|token|credentials?|auth|(?:{_KEY_USES})[ _.-]?key)|_KEY)"
    rf"(?i:{_SUFFIX})"
)
_CLOSE = rf"{COLOUR}*(?:{QUOTE}\]?|\*\*)?"
_VALUE_MEMBER = rf"(?:{BLANK}|{NEWLINE}|,)+{QUOTE}?[vV]alue{QUOTE}?[:=]"
_FLAG = rf"--(?:[a-z]+-)?(?:{_PASSWORD}|secret|token|api-?key|(?:access|secret)-key)"

TRIGGER = rf"{_KEYWORD}(?:{_CLOSE}(?:{BLANK}*(?:[:=]|\?=|\\+u003[dD])|{_VALUE_MEMBER})|>)|{_FLAG} "

_NAME_END = Pattern(rf"{_FLAG}|{_KEYWORD}")
_NAME_START = Pattern(rf"(?:{COLOUR}|\\[nrt]|\\u[0-9a-fA-F]{{4}})?([\w.-]*)$")
# The rest of `:=` or `=>`, a type before the `=`, or the end of Markdown's bold.
_TO_VALUE = Pattern(rf"(?:[=>]|\*\* | ?&?(?:'static )?[A-Za-z][\w.\[\]]*(?: \| \w+)? = )?{BLANK}*")

_SECRET_NAME = Pattern(
    rf"(?:.*(?i:{_PASSWORD}|secret|(?:api|access|secret|private|signing|encryption|master)[ _.-]?key"
    rf"|(?:api|access|auth|refresh|bearer|bot)[_.-]?token)|(?:.*_)?(?:PASS|PWD)|(?i:.*[_.](?:pass|pwd)|pwd))"
    rf"(?i:{_SUFFIX})"
)
_PASSWORD_NAME = Pattern("(?i)pass|pwd")
_PUBLIC_NAME = Pattern(
    r"(?i)(?:page|next|continuation|cursor|sync|progress|cancel|cancellation|resume|idempotency|change)[_-]?token"
    r"|(?:public|pub|publishable|cache|primary|foreign|partition|sort|idempotency|gpg)_key"
    r"|(?:by|com|sur|tres|encom|over)pass$|^oldpwd$"
)
_CODE = Pattern(
    r"[!&*$@+-]*(?:[A-Za-z_][\w$]*(?:(?:\.|\?\.|!\.|::|->)[A-Za-z_$][\w$]*)*)?[!?]?(?:[(\[{<].*)"
    r"|[!&*$@]*[A-Za-z_][\w$]*(?:(?:\.|\?\.|::|->|\|)[A-Za-z_$][\w$]*)+[!?]?(?:[-+*/%|&,;)=?].*)?"
    r"|[&*$@:][A-Za-z_]+|[A-Za-z_]+[,;)}|?=].*|[=>~/\\].*"
)
_CALL_WITH_NOISE = Pattern(r"[^(\[{<]*[(\[{<][^)\]}>]*[!#%^~@][^)\]}>]*")
_IDENTIFIER = Pattern(r"[A-Za-z_]\w*")
_SCALAR = Pattern(rf"{JSON_SCALAR}(?:[,\]}}].*)?|[\[{{].*")
_LINE_START = Pattern(rf"(?:^|{NEWLINE}|\\t|[\t\x92\"])(?:[ -]|{COLOUR})*$")
_LINE_END = Pattern(rf'{BLANK}*(?:{NEWLINE}|\z|\\*"| #)')
_PASSPHRASE = Pattern(r"[a-z0-9]+(?: [a-z0-9]+){2,}")
_PROSE = Pattern(r"\b(?:a|an|the|is|are|to|for|of|be|not|must|or|pass\w*|secret)\b")
_SPACE = Pattern(rf"\s|{NEWLINE}")


class _Name(NamedTuple):
    start: int
    text: bytes
    operator: bytes
    """All that stands between the name and its value."""

    @property
    def is_password(self) -> bool:
        return bool(_PASSWORD_NAME.search(self.text))

    @property
    def is_certain(self) -> bool:
        """`password` always names a secret; `token` and `SORT_KEY` often name something else."""
        return _SECRET_NAME.covers(self.text)


def find(data: bytes, start: int, end: int) -> list[Span]:
    value = value_at(data, _TO_VALUE.skip(data, end, end + 128))
    if not value or value.end - value.start < 4 or touches_marker(data, start, value.end):
        return []
    name = _name(data, start, value)
    if not _is_assignment(data, name, value) or not _is_secret(data, name, value):
        return []
    stop = value.end if value.quoted else bare_end(data, value.start)
    return [(value.start, stop, "password" if name.is_password else "credential")]


def _name(data: bytes, keyword: int, value: Value) -> _Name:
    found = _NAME_START.search(before(data, keyword, 64))
    start, end = keyword - len(found.group(1) if found else b""), _NAME_END.skip(data, keyword)
    return _Name(start, data[start:end], data[end : value.start])


def _is_assignment(data: bytes, name: _Name, value: Value) -> bool:
    if _PUBLIC_NAME.search(name.text) or name.operator.lstrip().startswith((b"==", b"::")):
        return False
    if name.operator.startswith(b">"):
        return before(data, name.start, 1) == b"<" and data.startswith((b"</", b"<\\"), value.end)
    is_json_member = b'"' in name.operator or b"u0022" in name.operator
    return value.quoted or not (is_json_member and _SCALAR.covers(data[value.start : value.end]))


def _is_secret(data: bytes, name: _Name, value: Value) -> bool:
    text = data[value.start : min(value.end, value.start + LONGEST)]
    if is_placeholder(text) or _repeats(name.text, text):
        return False
    if not value.quoted:
        return _is_bare_secret(data, name, value)
    if _SPACE.search(text):
        return name.is_certain and _is_passphrase(text)
    return looks_generated(text) or (name.is_certain and len(text) >= (4 if name.is_password else 8))


def _is_bare_secret(data: bytes, name: _Name, value: Value) -> bool:
    """Without quotes the value may be an expression, so the less random it looks the more must fit."""
    text = data[value.start : value.end]
    if _is_code(text):
        return False
    if looks_generated(text):
        return True
    if not name.is_certain or len(text) < (4 if name.is_password else 8):
        return False
    if name.operator in (b"=", b">") and (name.text.isupper() or name.text.startswith(b"--")):
        return True
    if _IDENTIFIER.covers(text) and (b"_" in text or (text.isalpha() and not text.islower())):
        return False
    if not text.replace(b"-", b"").isalpha():
        return True
    return name.operator == b">" or _is_setting(data, name, value)


def _is_code(text: bytes) -> bool:
    if not _CODE.covers(text) or _CALL_WITH_NOISE.covers(text):
        return False
    # Some tokens hold dots or slashes, as attribute access does; their parts are no names.
    head = text.partition(b"(")[0].partition(b"[")[0]
    return not (len(head) >= 20 and looks_generated(head) and b"_" not in head[:4] and head == text)


def _is_setting(data: bytes, name: _Name, value: Value) -> bool:
    """A line of YAML or of a properties file, with nothing else on it."""
    return (name.operator.strip() == b":" or name.operator == b"=") and bool(
        _LINE_START.search(before(data, name.start, 64)) and _LINE_END.match(data, value.end)
    )


def _is_passphrase(text: bytes) -> bool:
    return not _PROSE.search(text.lower()) and (
        _PASSPHRASE.covers(text) or (text.count(b" ") <= 3 and looks_generated(text))
    )


def _repeats(name: bytes, text: bytes) -> bool:
    """Constants often spell their own name: `RESET_PASSWORD = "reset-password"`."""
    words = [word.lower() for word in syllables(text)]
    return bool(words) and set(words) <= {word.lower() for word in syllables(name)}
