"""Crush: a database in each project, and a list of the projects."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import application_data, from_environment, xdg_data_home

if TYPE_CHECKING:
    from lattice.sources.containers.database import Database
    from lattice.sources.model import Found

_DATABASE = "crush.db"


def _listing() -> Path:
    data = application_data(local=True) if sys.platform == "win32" else xdg_data_home()
    folder = from_environment("CRUSH_GLOBAL_DATA", from_environment("XDG_DATA_HOME", data) / "crush")
    return folder / "projects.json"


def listed_projects() -> dict[Path, str]:
    """Maps the database of each project that Crush has opened to the project's folder."""
    try:
        listing = _listing().read_bytes()
    except OSError:
        return {}
    from lattice.sources.values import decode_object, objects, string

    projects = {}
    for project in objects(decode_object(listing).get("projects")):
        path, data_folder = string(project.get("path")), string(project.get("data_dir")) or ".crush"
        if path and "\0" not in path + data_folder:
            projects[Path(path, data_folder, _DATABASE)] = path
    return projects


def _read_database(database: Database) -> Iterable[Found] | None:
    if "sessions" not in database.tables or not {"parts", "session_id"} <= database.columns("messages"):
        return None
    from lattice.sources.agents.crush.database import sessions

    return sessions(database)


AGENT = Agent(
    places=lambda: listed_projects() or [_listing()],  # With no project, it shows where lattice looked.
    project_places=lambda project: [project / ".crush" / _DATABASE],
    read_database=_read_database,
)
