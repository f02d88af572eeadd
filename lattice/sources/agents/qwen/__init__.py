"""Qwen Code: a JSONL log for each session in its project's `chats` folder, and one for each subagent."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Folder
    from lattice.sources.model import Log


def projects_folder() -> Path:
    home = from_environment("QWEN_RUNTIME_DIR", from_environment("QWEN_HOME", Path.home() / ".qwen"))
    return home / "projects"


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    """Adds a subagent's description. Its file is named as Claude Code's is, whose rules list it."""
    if not path.name.startswith("agent-"):
        return log
    from lattice.sources.agents.generic import with_metadata_file

    return with_metadata_file(log, f"{path.stem}.meta.json", folder)


AGENT = Agent(places=lambda: [projects_folder()], complete=_complete, is_resumable=True)
