"""Database passwords that only their position gives away: in `.pgpass`, and in Go's connection strings."""

from lattice.redaction.literals import is_literal, is_random, literal_at, secret_span
from lattice.redaction.markers import Span
from lattice.redaction.patterns import NEWLINE, QUOTE, Pattern, before
from lattice.redaction.values import Value

_FIELD = r"(?:\*|[A-Za-z_][\w.@-]*)"

PGPASS_TRIGGER = Pattern(rf":(?:\d{{4,5}}|\*):{_FIELD}:{_FIELD}:")
GO_DSN_TRIGGER = Pattern(r"@(?:tcp|unix)\(")

_HOST = Pattern(rf"""(?:^|{NEWLINE}|\\t|\\u2192|[\s"'\x92])(?:\*|[\w./-]+)$""")
_POSTGRES_PORT = Pattern(r":(?:\*|\d?[56]4[34]\d|6543|25060|26257):")
_END_OF_ENTRY = Pattern(rf" *(?:{NEWLINE}|\z|{QUOTE}|>|\\+u003e)")
_USER_AND_PASSWORD = Pattern(r"""\w:([^\s"'`\\]+)$""")


def find_in_pgpass(data: bytes, start: int, end: int) -> list[Span]:
    """Find the last field of `host:port:database:user:password`. The trigger is the three in the middle."""
    value = literal_at(data, end)
    if not value or value.quoted or not _END_OF_ENTRY.match(data, value.end):
        return []
    if not _HOST.search(before(data, start, 256)) or data.endswith(b"arn", 0, start):
        return []  # An AWS resource name, `arn:*:ec2:*:*:vpc`, has the same shape.
    text = data[value.start : value.end]
    # With any other number, the line may be grep's `file:line:text`.
    accepts = is_literal if _POSTGRES_PORT.match(data, start) else is_random
    return secret_span(data, value, "password") if accepts(text) else []


def find_in_go_dsn(data: bytes, start: int, end: int) -> list[Span]:
    """Find the password in `user:password@tcp(host)/database`."""
    found = _USER_AND_PASSWORD.search(before(data, start, 1024))
    if not found or not is_literal(found.group(1)):
        return []
    return secret_span(data, Value(start - len(found.group(1)), start, quoted=True), "password")
