"""Cline: the sessions of its CLI, and its extension's tasks, whose form Roo Code and Kilo Code inherited."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import editor_folders, from_environment

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from lattice.sources.containers.folder import Allowed, Folder
    from lattice.sources.model import Found, Log

DISPLAY_LOG = "ui_messages.json"
TASK_LOGS = ("api_conversation_history.json", "claude_messages.json", DISPLAY_LOG)
"""The files that can tell a task, best first. Only the first of them that exists is read."""
TASK_ITEM = "history_item.json"
SESSION_SUFFIX = ".messages.json"
_TASK_NOTES = (TASK_ITEM, "task_metadata.json", "context_history.json", "settings.json")


def _places() -> Iterator[Path]:
    data = from_environment("CLINE_DATA_DIR", from_environment("CLINE_DIR", Path.home() / ".cline") / "data")
    yield from_environment("CLINE_SESSION_DATA_DIR", data / "sessions")
    yield data / "tasks"
    for editor in editor_folders():
        yield editor / "globalStorage" / "saoudrizwan.claude-dev" / "tasks"


def _sidecars(path: str) -> list[str]:
    if path.endswith(SESSION_SUFFIX):
        return [path.removesuffix(SESSION_SUFFIX) + ".json"]
    if path.endswith(TASK_LOGS):
        return [path.rpartition(os.sep)[0] + os.sep + TASK_ITEM]
    return []


def _read_with(path: Path) -> str | None:
    owners: Iterable[str] = ()
    if path.name in TASK_LOGS:
        owners = TASK_LOGS[: TASK_LOGS.index(path.name)]
    elif path.name in _TASK_NOTES:
        owners = TASK_LOGS
    elif path.name.removesuffix(".json").removesuffix(".compaction") == path.parent.name:
        owners = [path.parent.name + SESSION_SUFFIX]
    return next((name for name in owners if os.access(path.with_name(name), os.F_OK)), None)


def read_task(
    agent: str, path: Path, blocks: Iterator[bytes], allowed: Allowed | None
) -> Iterable[Found] | None:
    """Reads a task as `agent`'s, or returns None if the file is no task's log."""
    if path.name not in TASK_LOGS:
        return None
    from lattice.sources.agents.cline.tasks import conversation

    return conversation(agent, path.absolute(), blocks, allowed)


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    from lattice.sources.agents.cline.sessions import with_manifest

    return with_manifest(log, path, folder) if path.name.endswith(SESSION_SUFFIX) else log


AGENT = Agent(
    places=_places,
    sidecars=_sidecars,
    read_with=_read_with,
    read_file=lambda path, blocks, allowed: read_task("cline", path, blocks, allowed),
    complete=_complete,
)
