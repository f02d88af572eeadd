"""What makes a rule worth running. These patterns are all that most input ever meets."""

from lattice.redaction.patterns import BLANK, COLOUR, NEWLINE, QUOTE, SLASH, Pattern
from lattice.redaction.providers import BY_PREFIX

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

ASSIGNMENT = rf"{KEYWORD}(?:{_CLOSE}(?:{BLANK}*(?:[:=]|\?=|\\+u003[dD])|{_VALUE_MEMBER})|>)|{FLAG} "
HEADER = rf"(?i:authorization){COLOUR}*{QUOTE}?\]?{BLANK}*[:=,]|(?i:bearer) "
URL = rf""":{SLASH}{SLASH}[^\s/:"'\\?#\[]*:|https?:{SLASH}{SLASH}\w+@"""
CURL = rf" (?:-[fiksvLS]*u ?|--user[ =]){QUOTE}?[\w.@+-]+:"
ARMOUR = r"(?:PRIVATE|SECRET) KEY(?: BLOCK)? ?-----?|Private-Lines: \d+"
# The longer prefix goes first: `sk-ant-` before `sk-`.
PREFIX = b"|".join(sorted(BY_PREFIX, reverse=True)).decode().replace(".", r"\.")

# With no capture group RE2 stays on its DFA, which takes one step a byte however many triggers there are.
ANY = Pattern("|".join([PREFIX, URL, ASSIGNMENT, HEADER, CURL, ARMOUR]))
