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


def _places() -> Iterator[Path]:
    home = from_environment("GEMINI_CLI_HOME", Path.home())
    yield from matches(home / ".gemini" / "tmp", "*/chats")
    # The sandbox on macOS may not write to the usual folder.
    yield from filter(os.path.isdir, matches(home / ".cache" / ".gemini" / "tmp", "*/chats"))


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    """Gives a subagent's log its parent, after which its folder within `chats` is named."""
    from lattice.sources.values import printable

    if path.parent.parent.name != "chats":
        return log
    return replace(log, parent=(printable(path.parent.name),))


def _project_folder(path: Path) -> str | None:
    """Returns the folder that newer versions name in a file beside `chats`."""
    for folder in path.parents:
        if folder.name == "chats":
            note = folder.parent / ".project_root"
            with suppress(OSError):
                return os.fsdecode(note.read_bytes()).strip() if note.is_file() else None
    return None


AGENT = Agent(places=_places, complete=_complete, project_folder=_project_folder)
