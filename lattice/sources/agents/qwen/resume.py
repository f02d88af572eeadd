"""Resuming Qwen Code, which keeps a folder of logs for each working directory."""

import os
from pathlib import Path

from lattice.sources.agents.qwen import projects_folder
from lattice.sources.resuming import ResumeRules, StoredLog, dashed, description_file, subagent_name


def _log_path(log: StoredLog, cwd: Path) -> Path:
    return projects_folder() / dashed(os.path.normcase(cwd)) / "chats" / f"{log.session}.jsonl"


def _subagent_path(log: StoredLog, session: str, session_log: Path) -> Path | None:
    """Returns where a subagent's log goes. One with a session id of its own is filed like any session."""
    if log.session != session:
        return session_log.with_name(f"{log.session}.jsonl")
    name = subagent_name(log)
    return session_log.parent.parent / "subagents" / log.session / name if name else None


RULES = ResumeRules(
    folder=lambda cwd: projects_folder(),
    log_path=_log_path,
    command=lambda log, cwd, path: ["qwen", "--resume", log.session],
    subagent_path=_subagent_path,
    side_files=description_file,
    needs_own_folder=True,
)
