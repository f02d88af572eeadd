"""Which files an import reads."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from lattice.ingest.job import SourceFile
from lattice.ingest.report import SearchedFolder
from lattice.ingest.roots import Roots
from lattice.sources import discovery
from lattice.sources.model import Problem
from lattice.store.location import expanded, global_store
from lattice.store.repository import Repository

Selected = SourceFile | tuple[str, Problem]


def named_files(paths: Iterable[str | os.PathLike[str]], allowed: Roots | None) -> Iterator[Selected]:
    for path in map(os.path.abspath, paths):
        if allowed and not allowed(path):
            yield path, Problem("it lies outside the allowed roots")
        elif Path(path).is_dir():
            yield from _files_under(path, None, allowed)
        else:
            yield SourceFile(path, named=True)


def known_folders(repository: Repository) -> list[SearchedFolder]:
    """The configured roots, then every agent's own folders."""
    roots = [repository.path.parent / expanded(root) for root in repository.settings().sources.roots]
    folders = [SearchedFolder(None, str(root), root.exists()) for root in roots]
    return folders + [SearchedFolder(f.agent, str(f.path), f.exists) for f in discovery.agent_folders()]


def files_in(folders: list[SearchedFolder], repository: Repository, everywhere: bool) -> Iterator[Selected]:
    """A project's store takes only that project's conversations from the agents' folders."""
    is_global = everywhere or repository.path == global_store().resolve()
    for folder in folders:
        project = None if is_global or folder.agent is None else repository.path.parent
        if Path(folder.path).is_dir():
            yield from _files_under(folder.path, project, None)
        elif folder.exists:
            yield SourceFile(folder.path, project=project)


def _files_under(folder: str, project: Path | None, allowed: Roots | None) -> Iterator[Selected]:
    for found in discovery.walk(folder, allowed):
        yield SourceFile(found, project=project) if isinstance(found, str) else found
