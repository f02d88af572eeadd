"""What the catalog's tables have in common.

To add a table, write a module in this package with a subclass of `ChunkTable` (rows that come from the
records of logs) or of `Table` (any other rows), and list the class in `catalog.TABLES`, or if it is lazy in
`lazy.LAZY_TABLES`. Queries are its methods, and callers reach them as `cache.table(ToolCalls).count()`:

    class ToolCall(Struct, array_like=True):
        tool: str | None
        time: int | None

    class ToolCalls(ChunkTable[ToolCall]):
        name = "tool_calls"
        schema = '''
            CREATE TABLE tool_calls (
                chunk INTEGER REFERENCES chunks ON DELETE CASCADE, tool TEXT, time INTEGER
            );
            CREATE INDEX tool_calls_by_chunk ON tool_calls (chunk);
        '''
        extracted_type = ToolCall
        is_lazy = True

        @staticmethod
        def extract(chunk: ParsedChunk) -> list[ToolCall]:
            events = [parsed.event for parsed in chunk.events]
            return [ToolCall(event.tool, event.time) for event in events if event.kind == "tool_call"]

        def count(self) -> int:
            return len(self.select(ToolCall, "FROM tool_calls"))

Rows leave with what they came from: declare `REFERENCES chunks`, `versions` or `conversations` with
`ON DELETE CASCADE`, and index that column. After a change to a schema or to what is extracted, raise
`catalog.CACHE_VERSION`.
"""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from lattice.cache.parsed import ParsedChunk

Row = TypeVar("Row", bound=Struct)
Extracted = TypeVar("Extracted", bound=Struct)

Parameters = Sequence[object] | Mapping[str, object]


class Queries:
    """Runs SQL whose rows are Structs, with columns matched to fields by name."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def select(
        self, row_type: type[Row], clauses: str, parameters: Parameters = (), /, **expressions: str
    ) -> list[Row]:
        """Runs `SELECT <the fields of row_type> <clauses>`.

        A field is read from the column of its name, unless `expressions` gives other SQL for it.
        """
        fields = row_type.__struct_fields__
        columns = ", ".join(map(expressions.get, fields, fields))
        return list(starmap(row_type, self.db.execute(f"SELECT {columns} {clauses}", parameters)))

    def column(self, query: str, parameters: Parameters = ()) -> list[Any]:
        """Returns the values of a query that has one column."""
        return [value for (value,) in self.db.execute(query, parameters)]

    def value(self, query: str, parameters: Parameters = ()) -> Any:
        """Returns the first value that a query gives, or None if it gives no row."""
        row = self.db.execute(query, parameters).fetchone()
        return row[0] if row else None


class Table(Queries):
    """One table of the catalog."""

    name: ClassVar[str]
    schema: ClassVar[str]
    """The statements that create the table `name`, its indexes and any table that only it uses."""
    in_project: ClassVar[str | None] = "chunk IN project_chunks"
    """The SQL condition for a row to be visible within a project; `scope` lists what it may refer to.

    None leaves every row visible, and is only for a table that no query reads without joining `versions`.
    """
    is_lazy: ClassVar[bool] = False
    """Whether the table is created and filled only when a query asks for it, and so costs an import nothing.

    All lazy tables are filled in one pass, so that each chunk is read, and its `details` parsed, once.
    """

    def finish(self) -> None:
        """Called on a lazy table at the end of each pass, to work out what needs a whole version or more."""

    def is_stale(self) -> bool:
        """Whether a lazy table needs `finish` to be called although no chunk is new."""
        return False

    def insert(self, rows: Sequence[Struct], **shared: object) -> None:
        """Inserts rows of one type. Each also gets the values in `shared`, by column name."""
        if not rows:
            return
        columns = [*shared, *rows[0].__struct_fields__]
        marks = ", ".join("?" for _ in columns)
        statement = f"INSERT INTO {self.name} ({', '.join(columns)}) VALUES ({marks})"
        self.db.executemany(statement, [(*shared.values(), *astuple(row)) for row in rows])

    def ids_beginning(self, prefix: str) -> list[str]:
        """Returns up to 20 ids that begin with `prefix`, from a table whose `id` is text."""
        query = f"SELECT id FROM {self.name} WHERE id BETWEEN ? AND ? LIMIT 20"
        return self.column(query, (prefix, prefix + "~"))


class AddedChunk(Struct, frozen=True):
    """A chunk in the catalog: its `id` there, the `slot` of its version, and its agent's `session` id."""

    id: int
    slot: int
    session: str | None


class ChunkTable(Table, Generic[Extracted]):
    """A table whose rows come from the records in chunks."""

    extracted_type: type[Extracted]

    @staticmethod
    def extract(chunk: ParsedChunk) -> list[Extracted]:
        """Returns what the table wants from a chunk. It runs in a worker, which has no database."""
        raise NotImplementedError

    def add_chunk(self, chunk: AddedChunk, extracted: list[Extracted]) -> None:
        """Stores what `extract` returned: unless overridden, as rows with the chunk's id in `chunk`.

        A version's chunks arrive in reading order, and only its last ones are ever removed. So whatever
        depends on earlier chunks, such as a running total, can be worked out here from the rows so far.
        """
        self.insert(extracted, chunk=chunk.id)


def json_list(values: Iterable[int] | Iterable[str]) -> str:
    """Returns a parameter for `json_each`, which takes more values than a statement has room for."""
    return msgspec.json.encode(list(values)).decode()
