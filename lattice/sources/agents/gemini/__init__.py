"""Gemini CLI: a JSON or JSONL file for each session, in its project's `chats` folder."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment, matches

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Folder
    from lattice.sources.model import Log

PROJECT_NOTE = ".project_root"


def _home() -> Path:
    return from_environment("GEMINI_CLI_HOME", Path.home())


def projects_folder() -> Path:
    return _home() / ".gemini" / "tmp"


def _places() -> Iterator[Path]:
    yield from matches(projects_folder(), "*/chats")
    # The sandbox on macOS may not write to the usual folder.
    yield from filter(os.path.isdir, matches(_home() / ".cache" / ".gemini" / "tmp", "*/chats"))


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    """Gives a subagent's log its parent, after which its folder within `chats` is named."""
    from lattice.sources.values import printable

    if path.parent.parent.name != "chats":
        return log
    return replace(log, parent=(printable(path.parent.name),))


def _project_folder(path: Path) -> str | None:
    return next((noted_project(folder.parent) for folder in path.parents if folder.name == "chats"), None)


def noted_project(folder: Path) -> str | None:
    """Returns the project that newer versions name in a file beside `chats`."""
    note = folder / PROJECT_NOTE
    with suppress(OSError):
        return os.fsdecode(note.read_bytes()).strip() if note.is_file() else None
    return None


AGENT = Agent(places=_places, complete=_complete, project_folder=_project_folder, is_resumable=True)
