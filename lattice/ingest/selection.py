"""Which files an import reads."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from lattice.ingest.job import AddOptions, ImportScope, SourceFile
from lattice.ingest.report import SearchedFolder
from lattice.ingest.roots import Roots
from lattice.sources import discovery
from lattice.sources.model import ReadProblem
from lattice.store.folders import project_folders, store_folders
from lattice.store.location import expanded, is_global
from lattice.store.private import ignored_folders
from lattice.store.repository import Repository

Selected = SourceFile | tuple[str, ReadProblem]


def scope_of(repository: Repository) -> ImportScope:
    store = repository.path
    ignored = ignored_folders(store, repository.settings().ignore.projects)
    return ImportScope(
        project_folders=[] if is_global(store) else store_folders(store),
        ignored_folders=[folder for project in ignored for folder in project_folders(project)],
    )


def named_files(paths: Iterable[str | os.PathLike[str]], options: AddOptions) -> Iterator[Selected]:
    """`ignore.projects` applies to the paths that a hook or an agent names, and not to a person's."""
    allowed = options.allowed
    ignorable = options.automatic or allowed is not None
    for path in map(os.path.abspath, paths):
        if allowed and not allowed(path):
            yield path, ReadProblem("it lies outside the allowed roots")
        elif Path(path).is_dir():
            yield from _files_under(path, allowed, ignorable=ignorable)
        else:
            yield SourceFile(path, named=True, ignorable=ignorable)


def known_folders(repository: Repository) -> list[SearchedFolder]:
    """The configured roots, then every agent's own folders."""
    roots = [repository.path.parent / expanded(root) for root in repository.settings().sources.roots]
    folders = [SearchedFolder(None, str(root), root.exists()) for root in roots]
    return folders + [SearchedFolder(f.agent, str(f.path), f.exists) for f in discovery.agent_folders()]


def files_in(folders: list[SearchedFolder], repository: Repository, everywhere: bool) -> Iterator[Selected]:
    """A project's store takes only that project's conversations from the agents' folders."""
    takes_all = everywhere or is_global(repository.path)
    for folder in folders:
        project_only = not takes_all and folder.agent is not None
        if folder.exists:
            yield from _files_under(folder.path, None, project_only=project_only)


def _files_under(
    root: str, allowed: Roots | None, *, project_only: bool = False, ignorable: bool = True
) -> Iterator[Selected]:
    for found in discovery.walk(root, allowed):
        if isinstance(found, str):
            yield SourceFile(found, project_only=project_only, ignorable=ignorable)
        else:
            yield found
