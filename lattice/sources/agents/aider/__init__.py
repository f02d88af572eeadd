"""Aider: one Markdown history in each project, to which every run appends."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from collections.abc import Iterable

    from lattice.sources.containers.folder import Folder
    from lattice.sources.containers.text import SourceText
    from lattice.sources.model import Found, Log

_HISTORY = ".aider.chat.history.md"
_VARIABLE = "AIDER_CHAT_HISTORY_FILE"


def _places() -> list[Path]:
    return [from_environment(_VARIABLE, Path())] if os.environ.get(_VARIABLE) else []


def _read_text(text: SourceText, name: str) -> Iterable[Found] | None:
    has_heading = text.start[:200].lstrip().startswith(b"# aider chat started at ")
    if not has_heading and name != _HISTORY.removesuffix(".md"):
        return None
    from lattice.sources.agents.aider.history import conversations

    return conversations(text.whole())


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    """Sets the working folder to the one that the history lies in, since it records none."""
    from lattice.sources.values import printable

    return replace(log, cwd=printable(str(path.absolute().parent)))


AGENT = Agent(
    places=_places,
    project_places=lambda project: [project / _HISTORY],
    read_text=_read_text,
    complete=_complete,
)
