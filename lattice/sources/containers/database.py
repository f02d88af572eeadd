"""Opens a SQLite database that an agent may be writing to, without changing it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Struct

from lattice.sources.containers.folder import Allowed, open_regular
from lattice.sources.values import decode_text

_WAL_MODE = b"\2"
_WAL_MODE_OFFSET = 18


class Database(Struct, frozen=True, kw_only=True):
    """An open database, as an agent's reader gets it. `allowed` says which other files may be opened."""

    connection: sqlite3.Connection
    tables: set[str]
    path: Path
    allowed: Allowed | None

    def columns(self, table: str) -> set[str]:
        """Returns the names of a table's columns, or none if there is no such table."""
        found = self.connection.execute("SELECT name FROM pragma_table_info(?)", (table,))
        return {text(name) for (name,) in found}


@contextmanager
def snapshot(path: Path, allowed: Allowed | None) -> Iterator[sqlite3.Connection]:
    """Opens one consistent, read-only view. Text comes back as bytes, since rows need not be valid UTF-8."""
    path = path.resolve()
    mode = "immutable=1" if _stands_alone(path, allowed) else "mode=ro"
    with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, isolation_level=None)) as database:
        database.text_factory = bytes
        database.execute("PRAGMA temp_store = MEMORY")  # A sort must not spill unredacted rows to disk.
        database.execute("BEGIN")
        yield database


def _stands_alone(path: Path, allowed: Allowed | None) -> bool:
    """Says whether to ignore the write-ahead log. If there is none, a read-only open would create one."""
    wal = Path(f"{path}-wal")
    if wal.exists():
        return not wal.is_file() or wal.is_symlink() or (allowed is not None and not allowed(wal))
    with open_regular(path) as file:
        return file.read(_WAL_MODE_OFFSET + 1).endswith(_WAL_MODE)


def table_names(database: sqlite3.Connection) -> set[str]:
    return {text(name) for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def text(value: object) -> str:
    """Returns a column's value as a string, which is empty for NULL."""
    if isinstance(value, bytes):
        return decode_text(value)
    return "" if value is None else str(value)
