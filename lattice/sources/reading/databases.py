"""Finds the conversations in a SQLite database, by asking each agent whether the tables are its own."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from lattice.sources.containers.database import Database, snapshot, table_names
from lattice.sources.containers.folder import Allowed
from lattice.sources.model import OVERWRITTEN, Found, ReadProblem, Skipped
from lattice.sources.registry import local_agents


def read_database(path: Path, allowed: Allowed | None) -> Iterator[Found]:
    """Yields the conversations in a database.

    A database with no write-ahead log may be opened without locks, so a change withdraws what was read.
    """
    has_wal = Path(f"{path}-wal").exists()
    before = _size_and_time(path)
    yield from _read(path, allowed)
    if not has_wal and _size_and_time(path) != before:
        yield OVERWRITTEN


def _size_and_time(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_ctime_ns


def _read(path: Path, allowed: Allowed | None) -> Iterator[Found]:
    found_nothing = True
    try:
        with snapshot(path, allowed) as connection:
            database = Database(
                connection=connection, tables=table_names(connection), path=path, allowed=allowed
            )
            for found in _ask_agents(database):
                found_nothing = False
                yield found
    except (sqlite3.Error, UnicodeDecodeError) as error:
        yield ReadProblem(f"the database cannot be read: {error}")
        return
    if found_nothing:
        yield Skipped("is a database that holds no conversation in a format that lattice knows")


def _ask_agents(database: Database) -> Iterable[Found]:
    for agent in local_agents().values():
        if agent.read_database and (found := agent.read_database(database)) is not None:
            return found
    return ()
