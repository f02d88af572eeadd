"""What a reading of one agent's log comes to: its edits, its token usage and its undone turns."""

import sqlite3
from contextlib import closing
from pathlib import Path

from lattice.sources.branches import abandoned_positions, place_of
from lattice.sources.discovery import agent_folders, walk
from lattice.sources.outcomes import successful_edits
from lattice.sources.reader import read
from lattice.sources.registry import adapter
from tests.sources.samples import Reading


def details(reading):
    return [adapter(reading.log.agent).read_details(record) for record in reading.records]


def written(reading):
    edits = successful_edits(details(reading), reading.log.cwd)
    return [(edit.path, list(edit.lines)) for _, edit in edits]


def tokens(reading):
    usages = filter(None, (record.usage for record in details(reading)))
    return [(usage.input, usage.output, usage.cache_read, usage.cache_write) for usage in usages]


def voices(reading):
    return [(event.role, event.text) for event in reading.events]


def typed(reading):
    return [event.text for event in reading.events if event.role == "user"]


def undone(reading):
    parses = [adapter(reading.log.agent).read_record(record) for record in reading.records]
    positions = sorted(abandoned_positions([place_of(parsed) for parsed in parses]))
    return [event.text for position in positions for event in parses[position].events]


def stored(reading):
    """Every byte that would go into the store."""
    return b"".join([*reading.bodies, *(piece.data for log in reading.logs for piece in log.sidecars)])


def places(agent, *projects):
    return [place.path for place in agent_folders(projects) if place.agent == agent]


def read_folder(folder):
    return Reading(found for path in walk(str(folder)) for found in read(Path(path)))


def database(path, **tables):
    """Writes a database. Each table is a list of rows, of which the first names every column."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        for table, rows in tables.items():
            connection.execute(f"CREATE TABLE {table} ({', '.join(rows[0])})")
            for row in rows:
                marks = ", ".join("?" * len(row))
                connection.execute(
                    f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()]
                )
    return path
