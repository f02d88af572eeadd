"""Confines reading to one project.

A temporary view takes the place of each table, since SQLite looks among temporary names first. So every
query sees only the project, and none can forget to filter. The rollback that ends each read drops the views.

A view has the rows that meet its table's `in_project`. That condition may refer to the row as `whole`, to
other views as `temp.NAME`, and to the sets `project_conversations`, `project_chunks` and `project_folders`.
"""

import os
import sqlite3
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.catalog import TABLES, Catalog
from lattice.cache.lazy import LAZY_TABLES
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.observations import Observations
from lattice.cache.tables.versions import VersionRow, Versions
from lattice.sources.model import Log
from lattice.sources.projects import Project
from lattice.sources.registry import AGENTS, FALLBACK
from lattice.store.folders import project_folders
from lattice.system.files import expanded

T = TypeVar("T")


class ExactFolder(Struct, frozen=True):
    """A project that takes in nothing below its folder, for an agent that was started in the home folder."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)


def confined(query: Callable[[Cache], T], project: str | os.PathLike[str]) -> Callable[[Cache], T]:
    """Returns `query`, seeing only what happened in the folder `project`, below it or in its worktrees."""

    def confined_query(cache: Cache) -> T:
        _create_views(cache.catalog, _Membership(project))
        return query(cache)

    return confined_query


class _Membership:
    """Says which folders and logs belong to a project."""

    def __init__(self, project: str | os.PathLike[str]) -> None:
        self._root = expanded(project).absolute()
        self._project = Project(project_folders(self._root))
        self._has_subfolders = not isinstance(project, ExactFolder)
        self.has_folder = cache(self._has_folder)

    def _has_folder(self, folder: str) -> bool:
        if self._has_subfolders:
            return self._project.has_start_of(Log(agent=FALLBACK, identity=(), cwd=folder), self._root)
        return Path(folder) in (self._root, self._root.resolve())

    def has_log(self, version: VersionRow) -> bool:
        """Whether a log that names no working folder is the project's, to judge by where it lay."""
        source = Path(version.path)
        if self.has_folder(str(source.parent)):
            return True
        # Gemini keeps a project's logs in a folder that is named by a hash of the project's path.
        project_hash = source.parent.parent.name if version.agent == "gemini" else None
        agent = version.agent if version.agent in AGENTS else FALLBACK  # A later release may have stored it.
        log = Log(agent=agent, identity=(), project_hash=project_hash)
        return self._has_subfolders and self._project.has_start_of(log, source)


def conversations_in(catalog: Catalog, project: str | os.PathLike[str]) -> set[str]:
    """Returns the conversations that ran in the folder `project`, below it or in its worktrees."""
    return _conversations_in(catalog, _Membership(project))


def _conversations_in(catalog: Catalog, project: _Membership) -> set[str]:
    versions = catalog.table(Versions)
    own = set(versions.started_in(filter(project.has_folder, versions.folders())))
    own.update(version.conversation for version in versions.without_folder() if project.has_log(version))
    return own.union(catalog.table(Conversations).subagents_of(own))


def _create_views(catalog: Catalog, project: _Membership) -> None:
    db = catalog.db
    _create_set(db, "project_conversations", _conversations_in(catalog, project))
    _create_set(db, "project_folders", filter(project.has_folder, catalog.table(Observations).folders()))
    db.execute("CREATE TEMP VIEW project_chunks AS SELECT id FROM temp.chunks")
    for table in (*TABLES, *LAZY_TABLES):
        if table.in_project is not None:
            rows = f"SELECT * FROM main.{table.name} whole WHERE {table.in_project}"
            db.execute(f"CREATE TEMP VIEW {table.name} AS {rows}")


def _create_set(db: sqlite3.Connection, name: str, values: Iterable[str]) -> None:
    db.execute(f"CREATE TEMP TABLE {name} (value TEXT PRIMARY KEY) WITHOUT ROWID")
    db.executemany(f"INSERT INTO {name} VALUES (?)", [(value,) for value in values])
