"""Secrets that follow a fixed phrase, in SQL, configuration files and code: `IDENTIFIED BY 'word'`."""

from collections.abc import Callable
from functools import cache, lru_cache

from msgspec import Struct

from lattice.redaction.heuristics import looks_generated
from lattice.redaction.literals import is_literal, is_random, is_unusual, literal_at, secret_span, text_of
from lattice.redaction.markers import Span
from lattice.redaction.patterns import BLANK, NEWLINE, QUOTE, SLASH, WORD_START, Pattern, before
from lattice.redaction.values import opening_quote_at


class Phrase(Struct, frozen=True):
    lead: str
    """A pattern for all that stands right before the secret, up to its opening quote if it has one."""
    accepts: Callable[[bytes], bool]
    preceded_by: str = ""
    """A pattern that must be found shortly before the lead. `$` is where the lead starts."""
    followed_by: str = ""
    """A pattern that must match right after the secret."""
    needs_quotes: bool = False
    ends_at: bytes = b""
    """What ends the secret within a longer word."""


def _is_word_or_random(text: bytes) -> bool:
    """Accept a literal without spaces, since a sentence in quotes is a message."""
    return len(text) >= 4 and b" " not in text and is_literal(text)


def _is_token(text: bytes) -> bool:
    return is_unusual(text) and (looks_generated(text) or is_random(text))


_PASSWORD = "(?i:pass(?:word|wd|phrase))"
# The ends of names that always mean a secret, and of those that often mean something else.
_SECRET = rf"(?:{_PASSWORD}|_PASS|_PWD|_KEY_BASE|(?i:secret|(?:api|access|secret|private)[_.-]?key)|_TOKEN)"
_MAYBE_SECRET = r"(?:(?i:token|[._]pass|_auth)|_KEY)"
_SPACE = rf"(?:{BLANK}|{NEWLINE})"
_LINE_START = rf"(?:^|{NEWLINE}|\\t|\\u2192|[\t\x92\"']) *$"
_LINE_END = rf"{QUOTE}?{BLANK}*(?:{NEWLINE}|\z|{QUOTE}| #)"

_SQL = r"(?i)(?:create|alter|grant|set) .*(?:user|role|login|password|to)\b|\b(?:with|encrypted|login) $"
# How a shell spells a single quote within single quotes, but for the quote that opens the string.
_SHELL_QUOTE = r"""(?:'\\+'|'\\*"'\\*")?"""
_IDENTIFIED_BY = r"IDENTIFIED (?:WITH \w+ )?BY (?:PASSWORD )?"
_NETRC = rf"(?:(?:machine \S+|default){_SPACE}+login \S+|machine \S+\.\S+){_SPACE}+$"
_SETTER = (
    r"(?:ENV|ARG|[sS]et[eE]nv|setx|set|SET|config|env:set)(?: +-[\w-]+(?: \w+)?){0,3}"
    rf" +{QUOTE}?[\w./\\:@-]*$"
)
_SURE_SETTER = r"(?:ENV|ARG|setenv|setx|(?:config|configure) set) +[\w./\\:@-]*$"
_VARIABLE_CALL = (
    r"(?i:env\w*|get\w*|fetch|config|define|set\w*|put|var|lookup\w*|str|string|option|default)"
    rf"[(\[]{_SPACE}*{QUOTE}[\w.:-]*$"
)
_SECOND_ARGUMENT = rf"{QUOTE},{_SPACE}*(?:default(?:_?[vV]alue)? ?[=:] ?)?"
_OTHERWISE = (
    rf"(?:{QUOTE}[)\]]\)?)?(?: ?(?:\|\||\?\?|\?:) ?| or "
    r"|\.(?:unwrap_or|orElse|getOrElse)\(|\.unwrap_or_else\(\|_\| ?| \{ ?)"
)
_ENVIRONMENT = rf"(?i)(?:env|var|property|fetch)\w*(?:\.|[(\[]{QUOTE})[\w.]*$"
_LOGIN_CALL = r"(?:\.auth|\.login|auth ?= ?|BasicAuth)\("
_FLAG = r" --?[\w.-]*$"
_ASSIGNS = rf"(?:{QUOTE}\]?)? ?(?::=?|=>?) *"

PHRASES = [
    # SQL.
    Phrase(rf"(?i:{_IDENTIFIED_BY}){_SHELL_QUOTE}", is_literal, _SQL, needs_quotes=True),
    Phrase(_IDENTIFIED_BY + _SHELL_QUOTE, is_literal),
    Phrase(r"identified by ", is_literal, r"(?i)(?:create|alter) user \S+ $"),
    Phrase(rf"(?i:password)(?: ?= ?N?| +|\(){_SHELL_QUOTE}", is_literal, _SQL, needs_quotes=True),
    Phrase(r"PASSWORD(?: +|\()", _is_word_or_random, r"[ =]$", needs_quotes=True),
    Phrase(r"(?i:set password for) \S+ ?= ?", is_literal, needs_quotes=True),
    Phrase(rf"(?:sqlplus|sqlldr|expdp|impdp)(?: -\w+)? \w+{SLASH}", is_literal, ends_at=b"@"),
    # Configuration files.
    Phrase(r"password[ \t]+", is_literal, _NETRC),
    Phrase(r"password[ \t]+", is_unusual, _LINE_START, _LINE_END),
    Phrase(r"(?:requirepass|masterauth) +", is_literal, rf"{_LINE_START}|(?i:set |--)$"),
    Phrase(rf"{_SECRET}:(?: [|>]-?)?{NEWLINE}+ +", _is_token, followed_by=_LINE_END),
    # A name and a value with no `=`: Dockerfiles, `aws configure set`, `git config`, `setenv`.
    Phrase(
        rf"{_SECRET}{QUOTE}? +",
        _is_word_or_random,
        _SURE_SETTER,
    ),
    Phrase(rf"(?:{_SECRET}|{_MAYBE_SECRET}){QUOTE}? +", is_unusual, rf"{WORD_START}{_SETTER}"),
    # Options of programs that the table of commands does not know.
    Phrase(rf"(?:{_PASSWORD}|[Pp]ass|pwd) +", is_unusual, _FLAG),
    Phrase(rf"(?:{_SECRET}|token|account-key) +", _is_token, _FLAG),
    Phrase(r"net user \w+ ", is_unusual),
    # To MySQL the word after `-p ` names a database, but people put their password there all the same.
    Phrase(r" -p ", is_random, r"(?:mysql|mariadb)[^|;&]*$"),
    Phrase(r"pass:", is_literal, rf"-[\w-]*pass\w*[ =]{QUOTE}?$"),
    Phrase(r"ConvertTo-SecureString (?:-String |-AsPlainText |-Force )*", is_literal, needs_quotes=True),
    # The default for a variable that is not set, and other calls that name a secret.
    Phrase(rf"{_SECRET}{_SECOND_ARGUMENT}", _is_word_or_random, _VARIABLE_CALL, needs_quotes=True),
    Phrase(rf"{_MAYBE_SECRET}{_SECOND_ARGUMENT}", _is_token, _VARIABLE_CALL, needs_quotes=True),
    Phrase(rf"{_SECRET}{_OTHERWISE}", _is_word_or_random, _ENVIRONMENT, needs_quotes=True),
    Phrase(rf"{_MAYBE_SECRET}{_OTHERWISE}", _is_token, _ENVIRONMENT, needs_quotes=True),
    Phrase(rf"{_SECRET}:?[-=]", _is_word_or_random, r"\$\{\w*$", ends_at=b"}"),
    Phrase(rf"{_PASSWORD}\(", is_unusual, r"(?:\.|set|with)_?$", needs_quotes=True),
    Phrase(rf"{_SECRET}{QUOTE}\), ", _is_word_or_random, r"Or\(os\.Getenv\(\S*$", needs_quotes=True),
    Phrase(rf"{_LOGIN_CALL}{QUOTE}[\w@.-]+{QUOTE}, ?", is_unusual, needs_quotes=True),
    Phrase(rf"cookies ?= ?\{{{QUOTE}[\w.-]+{QUOTE}: ?", _is_token, needs_quotes=True),
    # Random strings, whose punctuation passes for code, or which stand in a sentence.
    Phrase(rf"(?:{_PASSWORD}|(?i:[._]pass|pwd)){_ASSIGNS}", is_random),
    Phrase(rf"(?:{_SECRET}|{_MAYBE_SECRET}){_ASSIGNS}", is_random, followed_by=_LINE_END),
    Phrase(rf"{_PASSWORD}(?: (?:is|was|to):?)? ", is_random),
    Phrase(r"(?:Unseal|Recovery) Key \d+: ", _is_token),
]

TRIGGER = Pattern("|".join(dict.fromkeys(phrase.lead for phrase in PHRASES)))

_LONGEST_LEAD = Pattern(TRIGGER.source, longest=True)
_CONTEXT = 160
_NAMES_A_PASSWORD = Pattern(r"(?i)pass|pwd|identified|auth|login|user|-p |securestring|sql|dp ")
_AFTER_MEMBER = Pattern(r'(?:"|u0022)\]? ?: *$')
_pattern = cache(Pattern)


def find(data: bytes, start: int, end: int) -> list[Span]:
    """Try each phrase that begins where the trigger does."""
    context = before(data, start, _CONTEXT)
    for phrase, length, kind in _phrases_that_fit(context, data[start : end + _CONTEXT]):
        if found := _secret_after(data, start + length, phrase, kind):
            return found
    return []


@lru_cache(maxsize=4096)  # Logs repeat themselves: most hold each tool result twice.
def _phrases_that_fit(context: bytes, text: bytes) -> list[tuple[Phrase, int, str]]:
    """Return the entries of `_phrases_that_begin` whose phrase may follow `context`."""
    longest_lead = text[: _LONGEST_LEAD.skip(text, 0)]
    return [
        (phrase, length, kind)
        for phrase, length, kind in _phrases_that_begin(longest_lead)
        if not phrase.preceded_by or _pattern(phrase.preceded_by).search(context)
    ]


@lru_cache(maxsize=1024)
def _phrases_that_begin(text: bytes) -> list[tuple[Phrase, int, str]]:
    """Return each phrase whose lead `text` begins with, the lead's length, and the kind of its secret."""
    kind = "password" if _NAMES_A_PASSWORD.search(text) else "credential"
    leads = ((phrase, _pattern(phrase.lead).match(text)) for phrase in PHRASES)
    return [(phrase, lead.end(), kind) for phrase, lead in leads if lead]


def _secret_after(data: bytes, position: int, phrase: Phrase, kind: str) -> list[Span]:
    """Return the secret at `position`, if the phrase accepts what stands there. Cheap tests come first."""
    if phrase.needs_quotes and not opening_quote_at(data, position):
        return []
    value = literal_at(data, position)
    if not value or (phrase.needs_quotes and not value.quoted):
        return []
    is_bare = not value.quoted
    if phrase.ends_at and is_bare:
        stop = data.rfind(phrase.ends_at, value.start, value.end)
        value = value._replace(end=stop, quoted=True) if stop >= 0 else value
    if not _accepts(phrase.accepts, text_of(data, value)):
        return []
    # After a quoted name, a value without quotes may be JSON's own syntax.
    if is_bare and _AFTER_MEMBER.search(before(data, position, 64)):
        return []
    if not _pattern(phrase.followed_by).match(data, value.end):
        return []
    return secret_span(data, value, kind)


@lru_cache(maxsize=1024)
def _accepts(judge: Callable[[bytes], bool], text: bytes) -> bool:
    return judge(text)
