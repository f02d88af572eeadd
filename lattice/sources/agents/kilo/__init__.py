"""Kilo Code: now a fork of OpenCode, and before that of Roo Code. Mostly only the path tells it from them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.agents import cline, opencode
from lattice.sources.places import editor_folders

if TYPE_CHECKING:
    from lattice.sources.containers.database import Database
    from lattice.sources.containers.folder import Allowed
    from lattice.sources.model import Found

_TASK_FOLDERS = {"kilocode.kilo-code", ".kilocode"}


def _places() -> Iterator[Path]:
    yield from opencode.data_places("kilo")
    for editor in editor_folders():
        yield editor / "globalStorage" / "kilocode.kilo-code" / "tasks"
    yield Path.home() / ".kilocode" / "cli" / "global" / "tasks"


def _read_file(path: Path, blocks: Iterator[bytes], allowed: Allowed | None) -> Iterable[Found] | None:
    folders = [part.lower() for part in path.absolute().parts[:-1]]
    if folders[-4:-2] == ["kilo", "storage"]:
        return opencode.read_tree("kilo", path, blocks, allowed)
    return None if _TASK_FOLDERS.isdisjoint(folders) else cline.read_task("kilo", path, blocks, allowed)


def _read_database(database: Database) -> Iterable[Found] | None:
    path = database.path
    has_its_name = path.name.lower().startswith("kilo") or path in opencode.data_places("kilo")
    is_kilos = has_its_name or any(table.startswith("kilo_") for table in database.tables)
    return opencode.read_tables("kilo", database) if is_kilos else None


# The sidecars are Cline's and OpenCode's, whose rules apply to every path.
AGENT = Agent(places=_places, read_file=_read_file, read_database=_read_database)
