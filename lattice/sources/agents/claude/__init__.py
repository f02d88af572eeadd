"""Claude Code: a JSONL log for each session or subagent, with large tool results in files beside it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Folder
    from lattice.sources.model import Log
    from objects_format.framing import Piece

TOOL_RESULTS = "tool-results"


def projects_folder() -> Path:
    return from_environment("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "projects"


def _sidecars(path: str) -> list[str]:
    if not path.endswith(".jsonl"):
        return []
    base = path.removesuffix(".jsonl")
    if base.rpartition(os.sep)[2].startswith("agent-"):
        return [f"{base}.meta.json"]
    return [f"{base}{os.sep}{TOOL_RESULTS}"]


def _read_with(path: Path) -> str | None:
    from lattice.sources.containers.folder import name_if_file

    if path.parent.name == TOOL_RESULTS:
        return name_if_file(Path(f"{path.parent.parent}.jsonl"))
    if path.name.endswith(".meta.json"):
        return name_if_file(path.with_name(path.name.removesuffix(".meta.json") + ".jsonl"))
    return None


def _session_log(path: str) -> str | None:
    for folder in ("subagents", TOOL_RESULTS):
        session, found, _ = path.rpartition(f"{os.sep}{folder}{os.sep}")
        if found:
            return f"{session}.jsonl"
    return None


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    """Adds a subagent's description, or a session's large tool results."""
    if path.name.startswith("agent-"):
        from lattice.sources.agents.generic import with_metadata_file

        return with_metadata_file(log, f"{path.stem}.meta.json", folder)
    return replace(log, sidecars=_tool_results(path.stem, folder))


def _tool_results(session: str, folder: Folder) -> Iterator[Piece]:
    from lattice.sources.agents.claude.records import TOOL_RESULT_FILE
    from lattice.sources.values import printable
    from objects_format.framing import Piece

    for name in folder.names(f"{session}/{TOOL_RESULTS}"):
        if data := folder.read(name):
            yield Piece(data, hint=TOOL_RESULT_FILE, file=printable(name))


AGENT = Agent(
    places=lambda: [projects_folder()],
    sidecars=_sidecars,
    read_with=_read_with,
    sidecar_folders=(TOOL_RESULTS,),
    session_log=_session_log,
    complete=_complete,
    is_resumable=True,
)
