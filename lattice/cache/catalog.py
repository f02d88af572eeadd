"""The catalog: an SQLite database of what the store holds, and of where each text occurs."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar, cast

from msgspec import Struct
from msgspec.structs import asdict

from lattice.cache.failures import CacheDamaged
from lattice.cache.occurrences import Occurrences
from lattice.cache.tables.branches import Branches
from lattice.cache.tables.chunks import Chunks
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.events import Events
from lattice.cache.tables.observations import Artifacts, Observations
from lattice.cache.tables.results import Results
from lattice.cache.tables.table import Queries, Table
from lattice.cache.tables.vectors import Vectors
from lattice.cache.tables.versions import Versions
from lattice.git.refs import ObjectId

TABLES: list[type[Table]] = [
    Conversations,
    Versions,
    Chunks,
    Events,
    Branches,
    Results,
    Artifacts,
    Observations,
    Vectors,
]
"""The tables that are always current. They are filled in this order, so each may read the ones above it."""

CACHE_VERSION = 7
"""Raise this whenever a schema changes, or the same logs would give other rows, terms or vectors."""

_OWN_SCHEMA = """
    CREATE TABLE state (signature TEXT, head BLOB, tree BLOB, pending TEXT, passages INTEGER);
    INSERT INTO state VALUES ('', NULL, NULL, '', 0);
    CREATE TABLE damage (message TEXT PRIMARY KEY);
    CREATE TABLE lazy_state (last_chunk INTEGER);
    INSERT INTO lazy_state VALUES (NULL);
"""

T = TypeVar("T", bound=Table)


class CacheState(Struct, frozen=True):
    """What the cache reflects: a commit and its tree, and a digest of the pending entries' names.

    `signature` is that of the `Target` it was built for. `passages` is the size of the matching index.
    """

    signature: str
    head: ObjectId | None
    tree: ObjectId | None
    pending: str
    passages: int


class TablesAreBehind(Exception):
    """A query asked for a lazy table that is not current. `CacheManager` fills them all and asks again."""


class Catalog(Queries):
    """The database and its tables, with the record of how current they are."""

    def __init__(self, path: Path, *, create: bool = False) -> None:
        super().__init__(sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=30))
        self.db.execute("PRAGMA cache_size = -24000")  # KiB, taken only as pages are read.
        self.db.execute("PRAGMA temp_store = MEMORY")  # Reading must work on a full disk.
        if create:
            schema = _OWN_SCHEMA + "".join(table.schema for table in TABLES)
            self.db.executescript(
                f"PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL; BEGIN; {schema} COMMIT;"
            )
        self._tables = {table: table(self.db) for table in TABLES}
        self.occurrences = Occurrences(self.db)

    def table(self, table_type: type[T]) -> T:
        """Returns a table to query. A lazy one is first brought up to date, by way of `TablesAreBehind`."""
        if not table_type.is_lazy:
            return cast(T, self._tables[table_type])
        table, last_read = table_type(self.db), self.last_chunk_read()
        last_chunk = self.value("SELECT ifnull(max(id), 0) FROM main.chunks")
        if last_read is None or last_read < last_chunk or table.is_stale():
            raise TablesAreBehind
        return table

    def last_chunk_read(self) -> int | None:
        """Returns the id of the last chunk that the lazy tables have read, or None before they exist."""
        last: int | None = self.value("SELECT last_chunk FROM lazy_state")
        return last

    def set_last_chunk_read(self, chunk: int) -> None:
        self.db.execute("UPDATE lazy_state SET last_chunk = ?", (chunk,))

    def begin(self, schema: str = "") -> None:
        """Begins a transaction with the statements in `schema`. A `with` block on `db` ends it."""
        self.db.executescript(
            f"PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; BEGIN IMMEDIATE; {schema}"
        )

    def compact(self) -> None:
        """Fills the pages that a large import has left part empty, which are a tenth of the file."""
        self.db.execute("PRAGMA temp_store = FILE")
        with suppress(sqlite3.OperationalError):  # It needs room for two more copies, and is only a saving.
            self.db.execute("VACUUM")
        self.db.execute("PRAGMA temp_store = MEMORY")

    def state(self) -> CacheState:
        try:
            rows = self.select(CacheState, "FROM state")
        except sqlite3.OperationalError as error:
            # SQLite takes an emptied or missing file for a new database, which has no such table.
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_ERROR:
                raise
            raise CacheDamaged(f"The catalog cannot be read: {error}.") from error
        if not rows:
            raise CacheDamaged("The catalog does not say what it reflects.")
        return rows[0]

    def set_state(self, state: CacheState) -> None:
        assignments = ", ".join(f"{field} = :{field}" for field in CacheState.__struct_fields__)
        self.db.execute(f"UPDATE state SET {assignments}", asdict(state))

    @property
    def is_confined(self) -> bool:
        """Whether only one project is visible; see `scope`."""
        return self.value("SELECT 1 FROM sqlite_temp_master WHERE name = 'versions'") is not None

    def damage(self) -> list[str]:
        """Returns a message for each damaged object of the store that the cache had to leave out."""
        return self.column("SELECT message FROM damage ORDER BY message")

    def note_damage(self, message: str) -> None:
        """Records a damaged object for searches to warn of. It must not make the rest unsearchable."""
        self.db.execute("INSERT OR IGNORE INTO damage VALUES (?)", (message,))

    def copy_to(self, path: Path) -> None:
        with closing(sqlite3.connect(path)) as copy:
            self.db.backup(copy)

    def close(self) -> None:
        self.db.close()
