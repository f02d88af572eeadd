"""Confines reading to one project.

Temporary views take the place of the catalog's tables, since SQLite looks among those first. So
every query sees only the project, and none can forget to filter. The rollback that ends each read
drops the views again.
"""

import os
import sqlite3
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.sources.model import Log
from lattice.sources.projects import Project
from lattice.store.folders import project_folders

T = TypeVar("T")

# A tool result goes with the log that has its receipt, else with its session, and until that
# session's log is added, with the folder where the tool ran.
_VIEWS = {
    "versions": "conversation IN project_conversations",
    "conversations": "id IN project_conversations",
    "results": "+slot IN (SELECT slot FROM temp.versions)",
    "observations": """
        EXISTS (SELECT 1 FROM temp.results WHERE name = whole.id)
        OR session IN (SELECT session FROM temp.versions)
        OR cwd IN project_folders
        AND NOT EXISTS (SELECT 1 FROM main.versions WHERE session = whole.session AND cwd IS NOT NULL)
    """,
    "artifacts": "EXISTS (SELECT 1 FROM temp.observations WHERE artifact = whole.id)",
}


class ExactFolder(Struct, frozen=True):
    """A project that takes in nothing below its folder. For an agent started in the home folder."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)


def confined(query: Callable[[Cache], T], project: str | os.PathLike[str]) -> Callable[[Cache], T]:
    """`query`, seeing only what happened in the folder `project`, below it or in its worktrees."""

    def confined_query(cache: Cache) -> T:
        folder = Path(project).expanduser().absolute()
        _confine(cache.catalog.db, folder, with_subfolders=not isinstance(project, ExactFolder))
        return query(cache)

    return confined_query


def _confine(db: sqlite3.Connection, project: Path, *, with_subfolders: bool) -> None:
    folders = Project(project_folders(project))

    @cache
    def holds(folder: str) -> bool:
        if with_subfolders:
            return folders.has_start_of(Log(agent="", identity=(), cwd=folder), project)
        return Path(folder) in (project, project.resolve())

    def holds_log(agent: str, source: Path) -> bool:
        """A log that names no folder is known by where it lay. Gemini's folder is named by a hash."""
        hashed = source.parent.parent.name if agent == "gemini" else None
        log = Log(agent=agent, identity=(), project_hash=hashed)
        return holds(str(source.parent)) or (with_subfolders and folders.has_start_of(log, source))

    logs = db.execute("SELECT conversation, agent, path, cwd FROM versions WHERE age = 0").fetchall()
    own = {name for name, agent, path, cwd in logs if (holds(cwd) if cwd else holds_log(agent, Path(path)))}
    subagents = db.execute("SELECT id, parent FROM conversations WHERE parent IS NOT NULL")
    own |= {name for name, parent in subagents if parent in own}
    visited = db.execute("SELECT DISTINCT cwd FROM observations WHERE cwd IS NOT NULL")
    _create_set(db, "project_conversations", own)
    _create_set(db, "project_folders", {folder for (folder,) in visited if holds(folder)})
    for table, condition in _VIEWS.items():
        db.execute(f"CREATE TEMP VIEW {table} AS SELECT * FROM main.{table} whole WHERE {condition}")


def _create_set(db: sqlite3.Connection, name: str, values: set[str]) -> None:
    db.execute(f"CREATE TEMP TABLE {name} (value TEXT PRIMARY KEY) WITHOUT ROWID")
    db.executemany(f"INSERT INTO {name} VALUES (?)", ([value] for value in values))
