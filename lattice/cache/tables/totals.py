"""The table of each conversation's totals, so that `stats` reads a few rows and not every reply."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import astuple

from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.per_conversation import PerConversation, due_schema
from lattice.cache.tables.table import json_list

if TYPE_CHECKING:
    from lattice.cache.tables.counting import Counted, Item

COUNTS = ("prompts", "tool_calls", "input_tokens", "output_tokens", "cache_write_tokens", "cache_read_tokens")

_PERIOD = 15 * 60_000
"""Times are rounded down to a quarter of an hour, which lies within one day in every time zone."""
_COLUMNS = f"dimension TEXT, key, tally INTEGER, session INTEGER, {', '.join(f'{c} INTEGER' for c in COUNTS)}"
_LISTED = "(SELECT value FROM json_each(?))"
_OF_CONVERSATION = "(SELECT {} FROM tallies a JOIN main.conversations c ON c.id = a.{} WHERE a.id = tally)"
_GROUPINGS = {
    "day": ("time", "date(nullif(key, '') / 1000, 'unixepoch', 'localtime')"),
    "agent": ("model", _OF_CONVERSATION.format("agent", "conversation")),
    "model": ("model", "key"),
    "project": ("model", _OF_CONVERSATION.format("cwd", "head")),
    "tool": ("tool", "key"),
    None: ("model", "NULL"),
}
"""For each way of grouping: the dimension whose rows it reads, and the SQL for a row's group."""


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


class StatsRow(StatsTotals, frozen=True):
    """`key` is a local date, a name or a folder. It is None for what has no time, model, folder or tool."""

    key: str | None


class Totals(PerConversation):
    """A conversation has a tally, which is split in three dimensions: by time, by model and by tool.

    The rows of any one dimension add up to the whole. An empty `key` stands for none. A tally's `head` is
    the conversation whose session it is part of.
    """

    name = "tallies"
    # A conversation that changes loses its tally, and so do those whose tallies depend on it.
    schema = f"""
        CREATE TABLE tallies (
            id INTEGER PRIMARY KEY, conversation TEXT UNIQUE REFERENCES conversations ON DELETE CASCADE,
            head TEXT, prompts INTEGER
        );
        CREATE INDEX tallies_by_head ON tallies (head);
        CREATE INDEX conversations_by_parent ON conversations (parent) WHERE parent IS NOT NULL;
        CREATE TABLE totals (
            {_COLUMNS}, PRIMARY KEY (dimension, key, tally),
            FOREIGN KEY (tally) REFERENCES tallies ON DELETE CASCADE
        ) WITHOUT ROWID;
        CREATE INDEX totals_by_tally ON totals (tally);
        CREATE TABLE dependents (
            conversation TEXT REFERENCES conversations ON DELETE CASCADE, dependent TEXT,
            PRIMARY KEY (conversation, dependent)
        ) WITHOUT ROWID;
        CREATE TRIGGER count_again AFTER DELETE ON dependents BEGIN
            DELETE FROM tallies WHERE conversation = old.dependent;
        END;
        {due_schema(name)}
    """
    in_project = None

    def add_rows(self, conversations: list[str]) -> None:
        from lattice.cache.tables.counting import Counting

        counting = Counting(self.db)
        affected: set[str] = set()
        for conversation in conversations:
            counted = counting.count(conversation)
            self._put(conversation, counted)
            affected |= counted.sharing | self._adopted_by(conversation)
        for conversation in affected.difference(conversations):
            self._put(conversation, counting.count(conversation))

    def _adopted_by(self, conversation: str) -> set[str]:
        """Returns the subagents, and theirs, that were tallied before a conversation was stored."""
        query = """
            SELECT a.conversation FROM conversations c JOIN tallies a ON a.head = c.id
            WHERE c.parent = ?
        """
        return set(self.column(query, (conversation,)))

    def _put(self, conversation: str, counted: "Counted") -> None:
        self.db.execute("DELETE FROM tallies WHERE conversation = ?", (conversation,))
        head = self._head_of(conversation)
        self.db.execute("INSERT INTO tallies VALUES (NULL, ?, ?, ?)", (conversation, head, counted.prompts))
        self._insert("totals", conversation, counted.items)
        dependents = [(conversation, other) for other in counted.sharing]
        self.db.executemany("INSERT OR IGNORE INTO dependents VALUES (?, ?)", dependents)

    def _head_of(self, conversation: str) -> str:
        """Returns a conversation's furthest stored ancestor, or itself if it has none or they form a ring."""
        query = "SELECT p.id FROM conversations c JOIN conversations p ON p.id = c.parent WHERE c.id = ?"
        path = [conversation]
        while parent := self.value(query, (path[-1],)):
            if parent in path:
                return conversation
            path.append(parent)
        return path[-1]

    def _insert(self, table: str, conversation: str, items: "Collection[Item]", since: int = 0) -> None:
        query = "SELECT id, head FROM tallies WHERE conversation = ?"
        tally, head = self.db.execute(query, (conversation,)).fetchone()
        start = max(Conversations(self.db).get(conversation).start or 0, since)
        session = int(head[:15], 16)  # A number is quicker to tell from others.
        rows = [(dimension, key, tally, session, *counts) for dimension, key, counts in _split(items, start)]
        self.db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?{', ?' * len(COUNTS)})", rows)

    def prompts_of(self, conversation: str) -> int:
        """Returns the number of prompts that a conversation has, even if it only copied them."""
        return int(self.value("SELECT prompts FROM tallies WHERE conversation = ?", (conversation,)))

    def heads(self) -> dict[str, str]:
        """Returns, for each subagent whose parent is stored, its furthest stored ancestor."""
        return dict(self.db.execute("SELECT conversation, head FROM tallies WHERE head != conversation"))

    def add_up(
        self, groupings: Iterable[str | None], among: Collection[str] | None, period: range | None = None
    ) -> list[list[StatsRow]]:
        """Returns rows for each of `groupings`, where None gives one row for everything.

        `among` limits the conversations, and `period` further limits what they did to those times.
        """
        whole = None if among is None else set(among)
        self.db.execute(f"CREATE TEMP TABLE parts ({_COLUMNS})")
        if whole and period:
            whole -= self._count_parts(whole, period)
        rows = [self._grouped(by, whole) for by in groupings]
        self.db.execute("DROP TABLE parts")
        return rows

    def _count_parts(self, conversations: Iterable[str], period: range) -> set[str]:
        """Finds the conversations that lie only partly in a period, and counts that part into `parts`."""
        from lattice.cache.tables.counting import Counting

        query = f"SELECT id FROM main.conversations WHERE (start < ? OR end >= ?) AND id IN {_LISTED}"
        partly = self.column(query, (period.start, period.stop, json_list(conversations)))
        counting = Counting(self.db)
        for conversation in partly:
            items = [item for item in counting.count(conversation).items if (item.time or 0) in period]
            self._insert("parts", conversation, items, period.start)
        return set(partly)

    def _grouped(self, by: str | None, whole: Collection[str] | None) -> list[StatsRow]:
        dimension, group = _GROUPINGS[by]
        rows = "totals"
        if whole is not None:
            chosen = f"SELECT id FROM tallies WHERE conversation IN {_LISTED}"
            rows = f"(SELECT * FROM totals WHERE +tally IN ({chosen}) UNION ALL SELECT * FROM parts)"
        return self.select(
            StatsRow,
            f"FROM {rows} WHERE dimension = '{dimension}' {f'GROUP BY {group}' if by else ''}",
            () if whole is None else (json_list(whole),),
            sessions="count(DISTINCT session)",
            conversations="count(DISTINCT tally)",
            key=f"nullif({group}, '')",
            **{count: f"ifnull(sum({count}), 0)" for count in COUNTS},
        )


def _split(items: "Collection[Item]", start: int) -> Iterator[tuple[str, int | str, list[int]]]:
    """Yields a dimension, a key and the `COUNTS` under it. What has no time counts at the `start`."""
    groups = defaultdict[tuple[str, int | str], list[tuple[int, ...]]](list)
    for time, model, tool, counts in (
        map(astuple, items) if items else [(None, None, None, (0,) * len(COUNTS))]
    ):
        when = time or start
        groups["time", when // _PERIOD * _PERIOD if when else ""].append(counts)
        groups["model", model or ""].append(counts)
        groups["tool", tool or ""].append(counts)
    for (dimension, key), rows in groups.items():
        yield dimension, key, list(map(sum, zip(*rows, strict=True)))
