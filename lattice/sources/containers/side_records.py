"""Records for what an agent keeps beside a session's messages: its title and its token totals.

A version replaces an earlier one only if it has all of that one's records, and of two with the same
records either may stay. So a title must be a record, or a rename could be lost. Totals must not be, or
every reply would keep one more version for ever.
"""

from lattice.sources.containers import rows
from lattice.sources.values import Fields
from objects_format.framing import Piece, Record

SIDE_TYPES = frozenset({"title", "totals"})
"""These give no events, so they belong in an adapter's `bookkeeping`."""

_TOTALS_START = b'{"type":"totals"'


def title_pieces(title: str | None) -> list[Piece]:
    """Returns the sidecar that makes a new title a new version."""
    return [Piece(rows.encode({"type": "title", "title": title}))] if title else []


def totals_piece(counts: Fields, **lasting: object) -> Piece:
    """Returns a sidecar with `lasting` as its record, and `counts` as its hint.

    `redact --record` cannot blank a hint, so only numbers go into it.
    """
    numbers = {name: count for name, count in counts.items() if type(count) is int}
    return Piece(rows.encode({"type": "totals", **lasting}), hint=rows.encode(numbers).decode())


def totals_in(record: Record) -> Fields:
    """Returns all the values that `totals_piece` was given, or none for any other record."""
    if not record.hint or not record.data.startswith(_TOTALS_START):
        return {}
    return {**rows.decoded(record.data), **rows.decoded(record.hint.encode())}
