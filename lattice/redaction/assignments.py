"""Values that are secret because of the name they are given: `DB_PASSWORD=…`, `"apiKey": "…"`."""

from typing import NamedTuple

from lattice.redaction.heuristics import is_placeholder, looks_generated, syllables
from lattice.redaction.markers import Span, touches_marker
from lattice.redaction.patterns import BLANK, COLOUR, JSON_SCALAR, NEWLINE, QUOTE, Pattern, before
from lattice.redaction.values import LONGEST, Value, bare_end, value_at

PASSWORD = "pass(?:word|wd|phrase)"
_KEY_USES = (
    "api|access|secret|private|signing|encryption|master|account|license|client|auth|app|subscription|role"
)
SUFFIX = r"(?:[_-]?\d\d?|[_-](?:prod|production|staging|dev|test|live|base|value|hex|b64|base64))?"
KEYWORD = (
    rf"(?:(?i:{PASSWORD}|pwd|pass|secret|token|credentials?|auth|(?:{_KEY_USES})[ _.-]?key)|_KEY)"
    rf"(?i:{SUFFIX})"
)
_CLOSE = rf"{COLOUR}*(?:{QUOTE}\]?|\*\*)?"
_VALUE_MEMBER = rf"(?:{BLANK}|{NEWLINE}|,)+{QUOTE}?[vV]alue{QUOTE}?[:=]"
FLAG = rf"--(?:[a-z]+-)?(?:{PASSWORD}|secret|token|api-?key|(?:access|secret)-key)"

TRIGGER = Pattern(rf"{KEYWORD}(?:{_CLOSE}(?:{BLANK}*(?:[:=]|\?=|\\+u003[dD])|{_VALUE_MEMBER})|>)|{FLAG} ")

_NAME_END = Pattern(rf"{FLAG}|{KEYWORD}")
_NAME_START = Pattern(rf"(?:{COLOUR}|\\[nrt]|\\u[0-9a-fA-F]{{4}})?([\w.-]*)$")
# The rest of `:=` or `=>`, a type before the `=`, or the end of Markdown's bold.
_TO_VALUE = Pattern(rf"(?:[=>]|\*\* | ?&?(?:'static )?[A-Za-z][\w.\[\]]*(?: \| \w+)? = )?{BLANK}*")

# A comparison, a path in Rust or C++, or the line number after a file's name.
_NO_ASSIGNMENT = Pattern(r" *==|::|:\d+:")

_SECRET_NAME = Pattern(
    rf"(?:.*(?i:{PASSWORD}|secret|(?:api|access|secret|private|signing|encryption|master)[ _.-]?key"
    rf"|(?:api|access|auth|refresh|bearer|bot)[_.-]?token)|(?:.*_)?(?:PASS|PWD)|(?i:.*[_.](?:pass|pwd)|pwd))"
    rf"(?i:{SUFFIX})"
)
_PASSWORD_NAME = Pattern("(?i)pass|pwd")
_PUBLIC_NAME = Pattern(
    r"(?i)(?:page|next|continuation|cursor|sync|progress|cancel|cancellation|resume|publickey)[_-]?token"
    r"|(?:public|pub|meta|publishable|cache|primary|foreign|partition|sort|idempotency|gpg)_key"
    r"|(?:by|com|sur|tres|encom|over)pass$|^oldpwd$"
)
_CODE = Pattern(
    # A call or a subscript; an attribute; a variable with a sigil or in a list; a regex or an operator.
    r"[!&*$@+-]*(?:[A-Za-z_][\w$]*(?:(?:\.|\?\.|!\.|::|->)[A-Za-z_$][\w$]*)*)?[!?]?(?:[(\[{<].*)"
    r"|[!&*$@]*[A-Za-z_][\w$]*(?:(?:\.|\?\.|::|->|\|)[A-Za-z_$][\w$]*)+[!?]?(?:[-+*/%|&,;)=?].*)?"
    r"|[&*$@:][A-Za-z_]+|[A-Za-z_]+[,;)}|?=].*|[=>~/\\].*"
)
_NAMES = Pattern(
    r"[!&*$@]*(?:[a-z_]{2,}\d{0,3}|(?:[A-Z]?[a-z]{2,})+\d{0,3}|[A-Z_]{4,})"
    r"(?:[(\[<]|::|->|\.[a-z_]+(?:\d\d?[a-z_]+)?(?:$|[^a-z\d]))"
)
_NAME_OF_SECRET = Pattern(
    r"[\w.]*(?:Key|Token|[_.](?:key|token|secret|password))(?:_[a-z_]+|[A-Z][a-z]+|s)?(?:[.(].*)?"
)
# No call has such punctuation after an unclosed bracket, but a generated password may.
_CALL_WITH_NOISE = Pattern(r"[^(\[{<]*[(\[{<][^)\]}>]*[!#%^~@][^)\]}>]*")
_IDENTIFIER = Pattern(r"[A-Za-z_]\w*")
_SCALAR = Pattern(rf"{JSON_SCALAR}(?:[,\]}}].*)?|[\[{{].*")
# File-reading tools put a tab or an arrow, whose last byte is 0x92, after the line number.
_LINE_START = Pattern(rf"(?:^|{NEWLINE}|\\t|\\u2192|[\t\x92\"])(?:[ -]|{COLOUR})*$")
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
    def is_shell(self) -> bool:
        """`NAME=word` and `--name=word`, where a bare word is a string and not a variable."""
        return self.operator in (b"=", b" ") and (self.text.isupper() or self.text.startswith(b"--"))

    @property
    def is_certain(self) -> bool:
        """`password` always names a secret; `token` and `SORT_KEY` often name something else."""
        return _SECRET_NAME.covers(self.text) or (self.is_shell and self.text.endswith(b"_TOKEN"))


def find(data: bytes, start: int, end: int) -> list[Span]:
    """Find the value that is assigned to the name whose end is the trigger."""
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
    if _PUBLIC_NAME.search(name.text) or _NO_ASSIGNMENT.match(data, name.start + len(name.text)):
        return False
    if name.text.lower() == b"pass" and name.operator.startswith(b":") and not value.quoted:
        return False  # A test runner's verdict.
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
    if _is_code(name, text):
        return False
    if looks_generated(text):
        return True
    if not name.is_certain or len(text) < (4 if name.is_password else 8):
        return False
    if name.is_shell:
        return name.operator == b"=" or not text.isalpha()
    if name.operator == b">":
        return True
    if _IDENTIFIER.covers(text) and (b"_" in text or (text.isalpha() and not text.islower())):
        return name.text.isupper() and _is_setting(data, name, value)
    return not text.replace(b"-", b"").isalpha() or _is_setting(data, name, value)


def _is_code(name: _Name, text: bytes) -> bool:
    if not name.is_shell and _NAME_OF_SECRET.covers(text):
        return True
    if not _CODE.covers(text) or _CALL_WITH_NOISE.covers(text):
        return False
    # Secrets may hold dots, slashes and brackets as expressions do, but not between names.
    may_be_secret = looks_generated(text) and (name.is_shell or len(text) >= 20)
    return not may_be_secret or bool(_NAMES.match(text))


def _is_setting(data: bytes, name: _Name, value: Value) -> bool:
    """A line of YAML or of a properties file, with nothing else on it."""
    if name.operator not in (b"=", b": "):
        return False
    return bool(_LINE_START.search(before(data, name.start, 64)) and _LINE_END.match(data, value.end))


def _is_passphrase(text: bytes) -> bool:
    return not _PROSE.search(text.lower()) and (
        _PASSPHRASE.covers(text) or (text.count(b" ") <= 3 and looks_generated(text))
    )


def _repeats(name: bytes, text: bytes) -> bool:
    """Constants often spell their own name: `RESET_PASSWORD = "reset-password"`."""
    words = [word.lower() for word in syllables(text)]
    return bool(words) and set(words) <= {word.lower() for word in syllables(name)}
