"""Guessing whether a string is a secret, or a word, code or a placeholder.

The rules of release 1.0.0 use these, so their answers must not change. Newer judges are in `literals`.
"""

import re

from lattice.redaction.patterns import Pattern

_VOCABULARY = """
    access actual an api app auth authorization base basic bearer client credential credentials
    current data database db default env field file from github goes hash hashed header id in input
    is jwt key keys my name new oauth of old or param pass passphrase passwd password personal plain
    private pw pwd real refresh secret secrets session some test text the this to token tokens
    type user username val value var x
    any array bool boolean buffer bytes char dict float int integer list number object optional str
    string unknown varchar void
    always auto disabled empty enabled error failed false hidden include infinity inherit invalid
    masked missing nan never nil no none not null off ok omit omitted on provided read removed
    dummy example fake placeholder tbd todo required set true undefined unset valid write yes
"""
_GENERIC_WORDS = frozenset(_VOCABULARY.encode().split())

_PLACEHOLDER = Pattern(
    "(?i)"
    # Interpolation, in shells and template languages.
    r"^(?:\$[a-z_]+\d?(?:$|[^a-z0-9])|\$\d$|\\*\$[({]|%\(|%[a-z_]+%$|(?:%[sdrvq]\W?)+$|[#%]\{|\{[{%]|<%|@[a-z_]+@$)"
    r"|\$\{|\{[a-z_][\w.]*(?:\}|![rs]|$)"
    # Something to be filled in.
    r"|^(?:<|\\+u003c|&lt;).*(?:>|\\+u003e|&gt;)$|^\[.*\]$|^\(.*\)$|^\{.*\}$|^__\w+__$|^your|[-_ ]here$"
    r"|(?:^|[^a-z])(?:your|placeholder|dummy|fake|example|replace|insert)[-_ ]"
    # Something already hidden.
    r"|\.\.\.|\xe2\x80[\xa6\xa2]|\\u202[26]|\*\*\*|xxxxx|^x+$|redacted"
    # The code between two literals, as in `"password=" + given + "&"`.
    r"|^[),;]|^\+[a-z_.]+\+$|^\.[\w$]+[(.]$"
)
_REFERENCE = Pattern(
    r"[A-Z]+\d*(?:_[A-Z]+\d*)+"  # The name of a variable that holds the secret.
    r"|0x[0-9a-f]{1,16}|\d{1,3}-\d{1,3}"  # An address or a range.
    r"|\\*(?:~|\.\.?|/[a-z.]+|/[A-Z][a-z]+|[A-Z]:)(?:[/\\]+[\w.@-]+)+/?"
    r"|[\w./-]+\.(?:pem|key|json|txt|ya?ml|toml|env|p12|pub)"
    r"|(?:[a-z]+:\\*/\\*/|arn:|env:|file:).*"
)


def syllables(text: bytes) -> list[bytes]:
    """Split at punctuation and wherever case or digits change: `utf8Name` is `utf`, `8`, `Name`."""
    return re.findall(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", text)


def looks_generated(text: bytes) -> bool:
    """Random strings change between cases and digits far more often than names do."""
    parts = syllables(text)
    size = sum(map(len, parts))
    digits = max((len(part) for part in parts if part.isdigit()), default=0)
    if not digits:
        return size >= 16 and (size <= 2.8 * len(parts) or (len(parts) == 1 and size >= 20))
    if size < 8 or all(part.isdigit() for part in parts):
        return size >= 20
    return digits >= 4 or (len(parts) >= 4 and size <= 3.5 * len(parts)) or max(map(len, parts)) >= 16


def looks_encoded(text: bytes) -> bool:
    """Base64 is two fifths capitals, which neither names nor paths nor hex digests are."""
    capitals = sum(65 <= byte <= 90 for byte in text)
    return 5 * capitals >= len(text) and not text.isupper()


def is_placeholder(text: bytes) -> bool:
    """Whether `text` stands for a secret, or says where one is, rather than being one."""
    # Text with no ASCII word in it is nearly always a translated label.
    words = syllables(re.sub(rb"\\u....", b"", text) if b"\\u" in text else text)
    if all(word.lower() in _GENERIC_WORDS for word in words):
        return True
    return bool(_PLACEHOLDER.search(text)) or _REFERENCE.covers(text)
