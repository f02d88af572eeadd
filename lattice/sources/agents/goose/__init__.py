"""Goose: sessions in a database or, before version 1.10, in a JSONL log each."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import application_data, from_environment, xdg_data_home

if TYPE_CHECKING:
    from lattice.sources.containers.database import Database
    from lattice.sources.model import Found


def _places() -> Iterator[Path]:
    if os.environ.get("GOOSE_PATH_ROOT"):
        yield from_environment("GOOSE_PATH_ROOT", Path()) / "data" / "sessions"
        return
    yield xdg_data_home() / "goose" / "sessions"
    yield application_data() / "Block" / "goose" / "data" / "sessions"  # On Windows.


def _read_database(database: Database) -> Iterable[Found] | None:
    if "sessions" not in database.tables or "content_json" not in database.columns("messages"):
        return None
    from lattice.sources.agents.goose.database import sessions

    return sessions(database)


AGENT = Agent(places=_places, read_database=_read_database)
