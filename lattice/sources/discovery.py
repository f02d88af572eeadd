"""Where agents keep their logs, and which files a folder holds."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from lattice.sources.model import ReadProblem
from lattice.sources.registry import local_agents

_NEVER_LOGS = {".git", ".lattice", "node_modules"}


class AgentFolder(Struct, frozen=True):
    """A place where an agent keeps logs: a folder, or a database whose sibling files are not logs."""

    agent: str
    path: Path
    exists: bool


def agent_folders(projects: Iterable[Path] = ()) -> list[AgentFolder]:
    """Lists every place that `add --all` looks, there or not: the agents' own, and those in `projects`."""
    projects = list(projects)
    folders = []
    for name, agent in local_agents().items():
        folders += [AgentFolder(name, path, os.access(path, os.F_OK)) for path in agent.places()]
        if agent.project_places:
            inside = (path for project in projects for path in agent.project_places(project))
            folders += [AgentFolder(name, path, _lies_there(path)) for path in inside]
    return folders


def _lies_there(path: Path) -> bool:
    """Says whether a path exists and is no link. A checkout's link could lead to any of the user's logs."""
    return os.access(path, os.F_OK) and not (path.is_symlink() or path.parent.is_symlink())


def walk(root: str, allowed: Callable[[Path], bool] | None = None) -> Iterator[str | tuple[str, ReadProblem]]:
    """Yields the regular files under `root`, sorted; or `root` itself if it is no folder.

    Symlinks are followed where `allowed` lets them lead, and no folder is entered twice.
    """
    entered: set[tuple[int, int]] = set()
    pending = [(root, os.path.isdir(root))]  # noqa: PTH112
    while pending:
        path, is_folder = pending.pop()
        if not is_folder:
            yield path
            continue
        try:
            status = os.stat(path)  # noqa: PTH116
            if (status.st_dev, status.st_ino) not in entered:
                entered.add((status.st_dev, status.st_ino))
                pending += sorted(_children(path, allowed), reverse=True)
        except OSError as error:
            yield path, ReadProblem(f"cannot be read: {error.strerror or error}")


def _children(folder: str, allowed: Callable[[Path], bool] | None) -> Iterator[tuple[str, bool]]:
    """Yields each entry of a folder that is worth visiting, with whether it is a folder."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name in _NEVER_LOGS:
                continue
            # A junction on Windows leads elsewhere too, and looks like a folder.
            if allowed and (entry.is_symlink() or entry.is_dir()) and not allowed(Path(entry.path)):
                continue
            try:
                if entry.is_file() or entry.is_dir():
                    yield entry.path, entry.is_dir()
            except OSError:
                continue  # A link that leads in a circle leads to no file.
