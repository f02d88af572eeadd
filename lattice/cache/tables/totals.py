"""The table of each conversation's totals, so that `ls` and `stats` read a few rows and not every reply."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, get_args

from msgspec import Struct

from lattice.cache.tables.edits import Edits
from lattice.cache.tables.git_branches import GitBranches
from lattice.cache.tables.table import Table

if TYPE_CHECKING:
    from lattice.cache.tables.counting import Counted, Item

COUNTS = ("prompts", "tool_calls", "input_tokens", "output_tokens", "cache_write_tokens", "cache_read_tokens")

Dimension = Literal["time", "model", "tool"]
"""What a conversation's counts are split by. The rows of any one dimension add up to the whole."""
Key = int | str | None
Counts = tuple[int, ...]

_PERIOD = 15 * 60_000
"""Times are rounded down to a quarter of an hour, which lies within one day in every time zone."""


class Overview(Struct, frozen=True, gc=False):
    """What `ls` says of a conversation: two counts, and the branch that it ended on."""

    conversation: str
    prompts: int
    files: int
    branch: str | None


class Totals(Table):
    name = "overviews"
    # A conversation that changes loses its overview, and so do those that it shares replies with.
    schema = f"""
        CREATE TABLE overviews (
            id INTEGER PRIMARY KEY, conversation TEXT UNIQUE REFERENCES conversations ON DELETE CASCADE,
            prompts INTEGER, files INTEGER, branch TEXT
        );
        CREATE TABLE totals (
            overview INTEGER REFERENCES overviews ON DELETE CASCADE, dimension TEXT, key,
            {", ".join(f"{count} INTEGER" for count in COUNTS)}
        );
        CREATE INDEX totals_by_overview ON totals (overview, dimension);
        CREATE TABLE sharing (
            conversation TEXT REFERENCES conversations ON DELETE CASCADE, other TEXT,
            PRIMARY KEY (conversation, other)
        ) WITHOUT ROWID;
        CREATE TRIGGER count_again AFTER DELETE ON sharing BEGIN
            DELETE FROM overviews WHERE conversation = old.other;
        END;
    """
    in_project = "conversation IN project_conversations"
    is_lazy = True

    def is_stale(self) -> bool:
        query = "SELECT (SELECT count(*) FROM main.overviews) < (SELECT count(*) FROM main.conversations)"
        return bool(self.value(query))

    def finish(self) -> None:
        from lattice.cache.tables.counting import Counting

        counting = Counting(self.db)
        changed = set(self.column("SELECT id FROM conversations EXCEPT SELECT conversation FROM overviews"))
        affected: set[str] = set()
        for conversation in changed:
            counted = counting.count(conversation)
            self._put(conversation, counted)
            affected |= counted.sharing
        for conversation in affected - changed:
            self._put(conversation, counting.count(conversation))

    def _put(self, conversation: str, counted: "Counted") -> None:
        slot = self.value("SELECT slot FROM versions WHERE conversation = ? AND age = 0", (conversation,))
        files = len(Edits(self.db).paths_of(conversation))
        self.db.execute("DELETE FROM overviews WHERE conversation = ?", (conversation,))
        self.insert([Overview(conversation, counted.prompts, files, GitBranches(self.db).last_of(slot))])
        overview = self.value("SELECT last_insert_rowid()")
        rows = [
            (overview, dimension, key, *counts)
            for dimension in get_args(Dimension)
            for key, counts in _split(counted.items, dimension)
        ]
        self.db.executemany(f"INSERT INTO totals VALUES (?, ?, ?{', ?' * len(COUNTS)})", rows)
        self.db.executemany(
            "INSERT OR IGNORE INTO sharing VALUES (?, ?)",
            [(conversation, other) for other in counted.sharing],
        )

    def overviews(self) -> dict[str, Overview]:
        return {row.conversation: row for row in self.select(Overview, "FROM overviews")}

    def by(
        self, dimension: Dimension, conversation: str | None = None
    ) -> dict[str, list[tuple[Key, Counts]]]:
        """Returns the `COUNTS` under each key, by conversation: for all of them, or for the one given."""
        query = f"""
            SELECT o.conversation, t.key, {", ".join(f"t.{count}" for count in COUNTS)}
            FROM overviews o JOIN totals t ON t.overview = o.id
            WHERE t.dimension = :dimension {"AND o.conversation = :conversation" if conversation else ""}
        """
        found = defaultdict(list)
        for row in self.db.execute(query, {"dimension": dimension, "conversation": conversation}):
            found[row[0]].append((row[1], row[2:]))
        return found

    def during(
        self, dimension: Dimension, conversations: Iterable[str], period: range
    ) -> dict[str, list[tuple[Key, Counts]]]:
        """Returns what `by` does, for the times in `period` alone. It counts afresh, and so is slower."""
        from lattice.cache.tables.counting import Counting

        counting = Counting(self.db)
        found = {}
        for conversation in conversations:
            items = counting.count(conversation).items
            found[conversation] = _split([item for item in items if (item.time or 0) in period], dimension)
        return found


def add_up(rows: Iterable[Counts]) -> Counts:
    """Returns the sum of each of `COUNTS`."""
    return tuple(map(sum, zip(*rows, strict=True))) or (0,) * len(COUNTS)


def _split(items: "Iterable[Item]", dimension: Dimension) -> list[tuple[Key, Counts]]:
    groups = defaultdict(list)
    for item in items:
        key = (
            item.time and item.time // _PERIOD * _PERIOD if dimension == "time" else getattr(item, dimension)
        )
        groups[key].append(item.counts)
    return [(key, add_up(rows)) for key, rows in groups.items()]
