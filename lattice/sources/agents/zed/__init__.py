"""Zed: one database, with a row for each thread of its agent."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import application_data

if TYPE_CHECKING:
    from collections.abc import Iterable

    from lattice.sources.containers.database import Database
    from lattice.sources.model import Found


def _places() -> list[Path]:
    platform: str = sys.platform
    if platform in ("darwin", "win32"):
        folders = [application_data(local=True) / "Zed"]
    else:
        flatpak = Path.home() / ".var" / "app" / "dev.zed.Zed" / "data"
        folders = [application_data(local=True) / "zed", flatpak / "zed"]
    return [folder / "threads" / "threads.db" for folder in folders]


def _read_database(database: Database) -> Iterable[Found] | None:
    if not {"id", "summary", "data_type", "data"} <= database.columns("threads"):
        return None
    from lattice.sources.agents.zed.database import conversations

    return conversations(database)


AGENT = Agent(places=_places, read_database=_read_database)
