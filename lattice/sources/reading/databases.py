"""Finds the conversations in a SQLite database, by asking each agent whether the tables are its own."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from lattice.sources.containers.database import Database, DatabaseChanged, snapshot, table_names
from lattice.sources.containers.folder import Allowed
from lattice.sources.model import OVERWRITTEN, Found, ReadProblem, Skipped
from lattice.sources.reading import candidates
from lattice.sources.reading.former import with_former


def read_database(path: Path, allowed: Allowed | None) -> Iterator[Found]:
    """Yields the conversations in one state of a database."""
    found_nothing = True
    try:
        with snapshot(path, allowed) as connection:
            database = Database(
                connection=connection, tables=table_names(connection), path=path, allowed=allowed
            )
            for found in with_former(_ask_agents(database), lambda: _ask_agents(database), by_session=True):
                found_nothing = False
                yield found
    except DatabaseChanged:
        yield OVERWRITTEN
    except (sqlite3.Error, UnicodeDecodeError) as error:
        yield ReadProblem(f"the database cannot be read: {error}")
    else:
        if found_nothing:
            yield Skipped("is a database that holds no conversation in a format that lattice knows")


def _ask_agents(database: Database) -> Iterable[Found]:
    for agent in candidates.agents():
        if agent.read_database and (found := agent.read_database(database)) is not None:
            return found
    return ()
