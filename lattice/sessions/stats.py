"""`stats`: adds up sessions, prompts, tool calls and tokens."""

from msgspec import Struct
from msgspec.structs import astuple

from lattice.cache.build import Cache
from lattice.cache.selection import ConversationFilter
from lattice.cache.tables.totals import StatsRow, StatsTotals, Totals
from lattice.errors import InvalidArgument
from lattice.sessions.filters import passing_conversations

GROUPINGS = ("day", "agent", "model", "project", "tool")
_END_OF_TIME = 2**62


class Stats(Struct, frozen=True):
    """Days come in order, tools by their calls and other rows by their output, the most first.

    A tool has the tokens of the replies that called it first, and a model the prompts that it answered.
    """

    by: str
    totals: StatsTotals
    rows: list[StatsRow]


def stats(cache: Cache, wanted: ConversationFilter, by: str) -> Stats:
    """Returns what the conversations that pass the filter did within its period, grouped `by` a key."""
    if by not in GROUPINGS:
        raise InvalidArgument(f"There is no grouping {by!r}.", f"Choose from {', '.join(GROUPINGS)}.")
    passing = passing_conversations(cache, wanted)
    rows, (everything,) = cache.table(Totals).add_up([by, None], passing, _period(wanted))
    rows.sort(key=lambda row: (row.key is None, *_weight(row, by), row.key))
    return Stats(by, StatsTotals(*astuple(everything)[:-1]), rows)


def _period(wanted: ConversationFilter) -> range | None:
    if wanted.since is None and wanted.until is None:
        return None
    return range(wanted.since or 0, _END_OF_TIME if wanted.until is None else wanted.until)


def _weight(row: StatsRow, by: str) -> tuple[int, ...]:
    """Returns what rows are sorted by, before their keys."""
    return () if by == "day" else (-row.tool_calls if by == "tool" else -row.output_tokens, -row.sessions)
