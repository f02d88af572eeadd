"""Resuming Claude Code, which keeps a folder of logs for each working directory."""

import os
import string
import sys
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from lattice.sources.agents.claude import TOOL_RESULTS, projects_folder
from lattice.sources.resuming import (
    ResumeRules,
    SideFiles,
    StoredLog,
    dashed,
    description_file,
    is_plain_name,
    subagent_name,
    utf16_units,
)
from objects_format.chunking import Chunk

_LONGEST_NAME = 200


def _project_folder(cwd: Path) -> Path:
    chosen = os.environ.get("CLAUDE_CONFIG_DIR") and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    path = normalize("NFC", str(cwd)) if sys.platform == "darwin" else str(cwd)
    name = dashed(path)
    if len(name) > _LONGEST_NAME:
        name = f"{name[:_LONGEST_NAME]}-{_hash(path)}"
    return projects_folder() / (chosen or name)


def _hash(path: str) -> str:
    """Returns Java's hash of a string, without its sign and in base 36."""
    number = 0
    for unit in utf16_units(path):
        number = (number * 31 + unit) % 2**32
    number = min(number, 2**32 - number)
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = (string.digits + string.ascii_lowercase)[digit] + digits
    return digits or "0"


def _log_path(log: StoredLog, cwd: Path) -> Path:
    """Returns where the log is, in any project's folder, or else where it should go.

    Claude Code finds neither of two copies, so a second one is never made.
    """
    usual = _project_folder(cwd) / f"{log.session}.jsonl"
    if usual.exists():
        return usual
    copies = filter(Path.is_file, projects_folder().glob(f"*/{usual.name}"))
    return max(copies, key=lambda copy: copy.stat().st_mtime, default=usual)


def _command(log: StoredLog, cwd: Path, path: Path) -> list[str]:
    return ["claude", "--resume", log.session if path.parent == _project_folder(cwd) else str(path)]


def _subagent_path(log: StoredLog, session: str, session_log: Path) -> Path | None:
    """Keeps the folders below `subagents`, where a workflow has its own."""
    _, found, below = "/".join(log.source).rpartition("/subagents/")
    folders = filter(is_plain_name, below.split("/")[:-1] if found else [])
    name = subagent_name(log)
    return session_log.with_suffix("").joinpath("subagents", *folders, name) if name else None


def _side_files(log: Path, sidecars: Iterable[Chunk]) -> SideFiles:
    if log.name.startswith("agent-"):
        yield from description_file(log, sidecars)
        return
    for record in (record for chunk in sidecars for record in chunk.records()):
        if is_plain_name(name := (record.file or "").rpartition("/")[2]):
            yield log.with_suffix("") / TOOL_RESULTS / name, record.data


RULES = ResumeRules(
    folder=lambda cwd: projects_folder(),
    log_path=_log_path,
    command=_command,
    subagent_path=_subagent_path,
    side_files=_side_files,
)
