"""Opens a SQLite database that an agent may be writing to, without changing it."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from msgspec import Struct

from lattice.sources import limits
from lattice.sources.containers.database_image import committed_image, is_in_wal_mode
from lattice.sources.containers.folder import Allowed
from lattice.sources.values import decode_text

_LARGEST_COPY = 512 * limits.MIB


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


class DatabaseChanged(sqlite3.OperationalError):
    """The database was written to while it was read without a lock, so what was read may be torn."""


@contextmanager
def snapshot(path: Path, allowed: Allowed | None) -> Iterator[sqlite3.Connection]:
    """Opens one consistent, read-only view. Text comes back as bytes, since rows need not be valid UTF-8."""
    with _open(path.resolve(), allowed) as database:
        database.text_factory = bytes
        database.execute("PRAGMA temp_store = MEMORY")  # A sort must not spill unredacted rows to disk.
        database.execute("BEGIN")
        yield database


def _open(path: Path, allowed: Allowed | None) -> AbstractContextManager[sqlite3.Connection]:
    """Chooses a way to read that makes no writer wait.

    SQLite's own reader does that only with a write-ahead log. It also creates the log's two files if they
    are missing, and fails where it cannot. So it is used if they are there, and else a copy is read.
    """
    wal = Path(f"{path}-wal")
    has_wal = wal.is_file() and not wal.is_symlink() and (allowed is None or allowed(wal))
    if has_wal and Path(f"{path}-shm").is_file():
        return _in_place(path)
    size = path.stat().st_size + (wal.stat().st_size if has_wal else 0)
    if size <= _LARGEST_COPY:
        return _in_memory(path, wal if has_wal else None)
    if os.path.lexists(wal) and not has_wal:
        raise sqlite3.OperationalError("its write-ahead log is a link, or may not be opened")
    return _in_place(path) if is_in_wal_mode(path) else _without_locks(path)


def _in_place(path: Path, options: str = "") -> closing[sqlite3.Connection]:
    uri = re.sub("^file://(?!/)", "file:////", path.as_uri())  # SQLite wants a share's server in the path.
    return closing(sqlite3.connect(f"{uri}?mode=ro{options}", uri=True, isolation_level=None))


def _in_memory(path: Path, wal: Path | None) -> closing[sqlite3.Connection]:
    image = committed_image(path, wal)
    if image is None:
        raise sqlite3.OperationalError("a write to it is unfinished; add it again once its agent is idle")
    database = sqlite3.connect(":memory:", isolation_level=None)
    database.deserialize(image)
    return closing(database)


@contextmanager
def _without_locks(path: Path) -> Iterator[sqlite3.Connection]:
    """Reads a database that is too large to copy, and raises afterwards if it changed meanwhile."""
    before = _times(path)
    try:
        with _in_place(path, "&nolock=1") as database:
            yield database
    finally:
        if _times(path) != before:
            raise DatabaseChanged


def _times(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_ctime_ns, status.st_mtime_ns  # On Windows the first is when the file was created.


def table_names(database: sqlite3.Connection) -> set[str]:
    return {text(name) for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def text(value: object) -> str:
    """Returns a column's value as a string, which is empty for NULL."""
    if isinstance(value, bytes):
        return decode_text(value)
    return "" if value is None else str(value)
