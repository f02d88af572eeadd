"""Tells whose database a file is, by its tables."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path

from lattice.sources.databases import cursor, opencode
from lattice.sources.databases.connection import snapshot, tables
from lattice.sources.documents import one_of_many
from lattice.sources.model import OVERWRITTEN, Found, ReadProblem, Skipped
from lattice.sources.neighbours import Allowed
from lattice.sources.rows import without_keys


def read_database(path: Path, allowed: Allowed | None) -> Iterator[Found]:
    """The conversations in a database.

    One with no write-ahead log may be opened without locks, so a change to it withdraws what was read.
    """
    has_log, before = Path(f"{path}-wal").exists(), _size_and_time(path)
    yield from _read(path, allowed)
    if not has_log and _size_and_time(path) != before:
        yield OVERWRITTEN


def _size_and_time(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_ctime_ns


def _read(path: Path, allowed: Allowed | None) -> Iterator[Found]:
    is_barren = True
    try:
        with snapshot(path, allowed) as database:
            for found in _conversations(database, path, allowed):
                is_barren = False
                yield found
    except (sqlite3.Error, UnicodeDecodeError) as error:
        yield ReadProblem(f"the database cannot be read: {error}")
        return
    if is_barren:
        yield Skipped("is a database that holds no conversation in a format that lattice knows")


def _conversations(database: sqlite3.Connection, path: Path, allowed: Allowed | None) -> Iterator[Found]:
    names = tables(database)
    if names & {"cursorDiskKV", "ItemTable"}:
        yield from cursor.conversations(database, path, allowed)
    elif {"session", "message", "part"} <= names:
        yield from opencode.sessions(database)
    else:
        for table in sorted(names & {"conversations", "conversations_v2"}):
            yield from _kiro_conversations(database, table)


def _kiro_conversations(database: sqlite3.Connection, table: str) -> Iterator[Found]:
    if database.execute("SELECT 1 FROM pragma_table_info(?) WHERE name = 'value'", (table,)).fetchone():
        for (value,) in database.execute(f"SELECT value FROM {table}"):
            if data := without_keys(value):
                yield from one_of_many(data, "kiro")
