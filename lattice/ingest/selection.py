"""Stage 1 of an import: selects the files to look at."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lattice.ingest.job import AddOptions, ImportScope, SourceFile, printable_path
from lattice.ingest.report import SearchedFolder
from lattice.ingest.roots import Roots
from lattice.sources import discovery
from lattice.sources.model import ReadProblem
from lattice.store.folders import project_folders, store_folders
from lattice.store.location import is_global
from lattice.store.private import ignored_folders
from lattice.store.repository import Repository
from lattice.system.files import expanded


class RefusedPath(Struct, frozen=True):
    """A path that cannot or may not be opened."""

    path: str
    problem: ReadProblem


class Selection(Struct, frozen=True, kw_only=True):
    """The files of one import, each listed once, and the folders that were `searched` for them."""

    files: list[SourceFile]
    refused: list[RefusedPath]
    searched: list[SearchedFolder]
    scope: ImportScope
    deferred_requests: list[Path]
    """The notes that hooks left when they found the store locked. Their logs are among `files`."""


Selected = SourceFile | RefusedPath


def select_files(
    repository: Repository, paths: Iterable[str | os.PathLike[str]], options: AddOptions
) -> Selection:
    """Returns the files at `paths`, those in the agents' folders if asked, and those that hooks deferred."""
    folders = known_folders(repository) if options.discover else []
    deferred = {} if options.allowed else repository.pending.deferred_imports()
    candidates = chain(
        _named_files(paths, options),
        _discovered_files(folders, repository, options.everywhere),
        (SourceFile(path, ignorable=True) for path in deferred.values() if Path(path).is_file()),
    )
    files: dict[str, SourceFile] = {}
    refused = []
    for candidate in candidates:
        if isinstance(candidate, SourceFile):
            files.setdefault(candidate.path, candidate)
        else:
            refused.append(candidate)
    return Selection(
        files=list(files.values()),
        refused=refused,
        searched=[replace(folder, path=printable_path(folder.path)) for folder in folders],
        scope=_scope_of(repository),
        deferred_requests=list(deferred),
    )


def _scope_of(repository: Repository) -> ImportScope:
    store = repository.path
    ignored = ignored_folders(store, repository.settings().ignore.projects)
    return ImportScope(
        project_folders=[] if is_global(store) else store_folders(store),
        ignored_folders=[folder for project in ignored for folder in project_folders(project)],
    )


def _named_files(paths: Iterable[str | os.PathLike[str]], options: AddOptions) -> Iterator[Selected]:
    """Yields the files at or under `paths`.

    `ignore.projects` applies to the paths that a hook or an agent names, and not to a person's.
    """
    allowed = options.allowed
    ignorable = options.automatic or allowed is not None
    for path in map(os.path.abspath, paths):
        if allowed and not allowed(path):
            yield RefusedPath(path, ReadProblem("it lies outside the allowed roots"))
        elif Path(path).is_dir():
            yield from _files_under(path, allowed, ignorable=ignorable)
        else:
            yield SourceFile(path, named=True, ignorable=ignorable)


def known_folders(repository: Repository) -> list[SearchedFolder]:
    """Returns the configured roots, then every agent's own folders."""
    roots = [repository.path.parent / expanded(root) for root in repository.settings().sources.roots]
    folders = [SearchedFolder(None, str(root), root.exists()) for root in roots]
    projects = [] if is_global(repository.path) else store_folders(repository.path)
    places = discovery.agent_folders(projects)
    return folders + [SearchedFolder(place.agent, str(place.path), place.exists) for place in places]


def _discovered_files(
    folders: list[SearchedFolder], repository: Repository, everywhere: bool
) -> Iterator[Selected]:
    """Yields the files in `folders`.

    A project's store takes only that project's conversations from the agents' folders.
    """
    takes_all = everywhere or is_global(repository.path)
    for folder in folders:
        project_only = not takes_all and folder.agent is not None
        if folder.exists:
            yield from _files_under(folder.path, None, project_only=project_only, agent=folder.agent)


def _files_under(
    root: str,
    allowed: Roots | None,
    *,
    project_only: bool = False,
    ignorable: bool = True,
    agent: str | None = None,
) -> Iterator[Selected]:
    for found in discovery.walk(root, allowed):
        if isinstance(found, str):
            yield SourceFile(found, project_only=project_only, ignorable=ignorable, found_under=agent)
        else:
            yield RefusedPath(*found)
