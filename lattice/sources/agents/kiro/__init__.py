"""Kiro: its CLI's logs and database, and its IDE's sessions, chats and executions."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lattice.sources.agent import Agent
from lattice.sources.places import application_data, editor_data, from_environment

if TYPE_CHECKING:
    from lattice.sources.containers.database import Database
    from lattice.sources.containers.folder import Folder
    from lattice.sources.model import Found, Log


def _places() -> Iterator[Path]:
    yield from_environment("KIRO_HOME", Path.home() / ".kiro") / "sessions"
    yield application_data(local=True) / "kiro-cli" / "data.sqlite3"
    yield editor_data("Kiro") / "globalStorage" / "kiro.kiroagent"


def _sidecars(path: str) -> list[str]:
    folder, _, name = path.rpartition(os.sep)
    if name == "messages.jsonl":
        return [f"{folder}{os.sep}session.json"]
    if folder.endswith(f"{os.sep}cli") and name.endswith(".jsonl"):
        return [path.removesuffix(".jsonl") + ".json"]
    return []


def _read_database(database: Database) -> Iterable[Found] | None:
    tables = [name for name in ("conversations", "conversations_v2") if "value" in database.columns(name)]
    return _conversations(database, tables) if tables else None


def _conversations(database: Database, tables: list[str]) -> Iterator[Found]:
    """Yields a conversation for each row, whose `value` is a JSON document."""
    from lattice.sources.containers.rows import without_keys
    from lattice.sources.reading.documents import read_one_of_many

    for table in tables:
        for (value,) in database.connection.execute(f"SELECT value FROM {table}"):
            if data := without_keys(value):
                yield from read_one_of_many(data, "kiro")


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    """Adds the title and the folder, which a JSONL log keeps in a JSON file beside it."""
    from lattice.sources.agents.generic import with_metadata_file

    if path.suffix == ".json" and path.parent.match("*continue/sessions"):
        return replace(log, agent="continue")  # It writes the same shape as Kiro's IDE.
    if path.suffix != ".jsonl":
        return log
    name = "session.json" if path.stem == "messages" else f"{path.stem}.json"
    return with_metadata_file(log, name, folder)


AGENT = Agent(
    places=_places,
    sidecars=_sidecars,
    metadata_files={"session.json": "messages.jsonl"},
    read_database=_read_database,
    complete=_complete,
)
