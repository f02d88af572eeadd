"""GitHub Copilot CLI: a folder for each session, with its events in one JSONL log."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Folder
    from lattice.sources.model import Log

_LOG = "events.jsonl"
_WORKSPACE = "workspace.yaml"


def _places() -> list[Path]:
    home = from_environment("COPILOT_HOME", Path.home() / ".copilot")
    return [home / "session-state", home / "history-session-state"]


def _sidecars(path: str) -> list[str]:
    return [path.removesuffix(_LOG) + _WORKSPACE] if path.endswith(os.sep + _LOG) else []


def _read_with(path: Path) -> str | None:
    """Passes over the rest of a session's folder, which holds copies of the project's files."""
    if "session-state" not in path.parts:
        return None
    for folder in path.parents:
        if folder.parent.name == "session-state" and path != folder / _LOG:
            return _LOG if os.access(folder / _LOG, os.F_OK) else None
    return None


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    from lattice.sources.agents.copilot.workspace import with_workspace

    return with_workspace(log, _WORKSPACE, folder) if path.name == _LOG else log


AGENT = Agent(places=_places, sidecars=_sidecars, read_with=_read_with, complete=_complete)
