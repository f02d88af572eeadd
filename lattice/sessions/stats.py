"""`stats`: adds up sessions, prompts, tool calls and tokens."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.selection import ConversationFilter, select_conversations
from lattice.cache.tables.conversations import ConversationRow, Conversations
from lattice.cache.tables.totals import Counts, Dimension, Key, Totals, add_up
from lattice.errors import InvalidArgument
from lattice.sessions.listing import session_heads
from lattice.system import clock

GROUPINGS = ("day", "agent", "model", "project", "tool")
_DIMENSIONS: dict[str, Dimension] = {"day": "time", "tool": "tool"}
"""Every other grouping is made from the rows by model, which are the fewest."""
_END_OF_TIME = 2**62


class Usage(Struct, frozen=True):
    """Four counts of tokens that do not overlap."""

    input_tokens: int
    output_tokens: int
    cache_write_tokens: int
    cache_read_tokens: int


class StatsTotals(Struct, frozen=True):
    """`conversations` counts subagents too, while in `sessions` they are part of their parent."""

    sessions: int
    conversations: int
    prompts: int
    tool_calls: int
    input_tokens: int
    output_tokens: int
    cache_write_tokens: int
    cache_read_tokens: int


class StatsRow(StatsTotals, frozen=True, kw_only=True):
    """`key` is a local date, a name or a folder. It is None for what has no time, model, folder or tool."""

    key: str | None


class Stats(Struct, frozen=True):
    """Days come in order, tools by their calls and other rows by their output, the most first."""

    by: str
    totals: StatsTotals
    rows: list[StatsRow]


def stats(cache: Cache, wanted: ConversationFilter, by: str) -> Stats:
    """Returns what the conversations that pass the filter did within its period, grouped `by` a key."""
    if by not in GROUPINGS:
        raise InvalidArgument(f"There is no grouping {by!r}.", f"Choose from {', '.join(GROUPINGS)}.")
    totals = cache.table(Totals)
    passing = select_conversations(cache, wanted)
    stored = cache.table(Conversations).newest_first()
    heads = session_heads(stored)
    conversations = [row for row in stored if passing is None or row.id in passing]
    counted = _counts_within(totals, _DIMENSIONS.get(by, "model"), conversations, wanted)

    counts: dict[str | None, list[Counts]] = defaultdict(list)
    members: dict[str | None, set[str]] = defaultdict(set)
    for conversation in conversations:
        for part, values in counted.get(conversation.id) or [(None, add_up([]))]:
            key = _key(by, part, conversation, heads[conversation.id])
            counts[key].append(values)
            members[key].add(conversation.id)
    sums = {key: add_up(values) for key, values in counts.items()}
    rows = [StatsRow(*_sizes(members[key], heads), *values, key=key) for key, values in sums.items()]
    rows.sort(key=lambda row: (row.key is None, row.key))
    if by != "day":
        rows.sort(key=lambda row: (row.key is None, -_weight(row, by), -row.sessions))
    everything = [conversation.id for conversation in conversations]
    return Stats(by, StatsTotals(*_sizes(everything, heads), *add_up(sums.values())), rows)


def usage_of(cache: Cache, conversations: Iterable[str]) -> Usage:
    """Returns the tokens that `stats` counts for some conversations."""
    totals = cache.table(Totals)
    rows = (counts for name in conversations for _, counts in totals.by("model", name).get(name, ()))
    return Usage(*add_up(rows)[2:])


def _counts_within(
    totals: Totals, dimension: Dimension, conversations: list[ConversationRow], wanted: ConversationFilter
) -> dict[str, list[tuple[Key, Counts]]]:
    """Returns each conversation's counts, without what it did before or after the filter's period."""
    if wanted.since is None and wanted.until is None:
        return totals.by(dimension)
    period = range(wanted.since or 0, _END_OF_TIME if wanted.until is None else wanted.until)
    partly = [row.id for row in conversations if not (row.start in period and row.end in period)]
    return totals.by(dimension) | totals.during(dimension, partly, period)


def _key(by: str, part: Key, conversation: ConversationRow, head: ConversationRow) -> str | None:
    match by:
        case "day":
            time = part or conversation.start
            return _day(time) if isinstance(time, int) else None
        case "agent":
            return conversation.agent
        case "project":
            return head.cwd
    return None if part is None else str(part)


def _day(time: int) -> str:
    return clock.to_local(time).date().isoformat()


def _sizes(conversations: Collection[str], heads: Mapping[str, ConversationRow]) -> tuple[int, int]:
    """Returns the number of sessions that some conversations make up, and their own number."""
    return len({heads[name].id for name in conversations}), len(conversations)


def _weight(row: StatsRow, by: str) -> int:
    return row.tool_calls if by == "tool" else row.output_tokens
