"""Resuming Pi, which keeps a folder of logs for each working directory, unless it is given one for all."""

import os
import re
from pathlib import Path

from lattice.sources.agents.pi import pi_home, session_dir
from lattice.sources.places import from_environment
from lattice.sources.resuming import ResumeRules, StoredLog
from lattice.sources.values import string


def _chosen_folder(cwd: Path) -> Path | None:
    if os.environ.get("PI_CODING_AGENT_SESSION_DIR"):
        return from_environment("PI_CODING_AGENT_SESSION_DIR", cwd)
    chosen = session_dir(cwd / ".pi") or session_dir(pi_home())
    return cwd / chosen if chosen else None


def _folder(cwd: Path) -> Path:
    return _chosen_folder(cwd) or pi_home() / "sessions"


def _log_path(log: StoredLog, cwd: Path) -> Path:
    dashed = re.sub(r"[/\\:]", "-", re.sub(r"^[/\\]", "", str(cwd)))
    folder = _chosen_folder(cwd) or _folder(cwd) / f"--{dashed}--"
    pattern = f"*_{log.session}.jsonl"
    copies = [*folder.glob(pattern), *_folder(cwd).glob(f"--*--/{pattern}")]
    if copies:
        return copies[0]
    if re.fullmatch(rf"[0-9T-]{{23}}Z_{re.escape(log.session)}\.jsonl", log.source[-1]):
        return folder / log.source[-1]
    return folder / f"{log.started:%Y-%m-%dT%H-%M-%S}-000Z_{log.session}.jsonl"


def _command(log: StoredLog, cwd: Path, path: Path) -> list[str]:
    """Returns the command. `--session` runs in the header's folder, so anywhere else Pi needs `--fork`."""
    recorded = string(log.header.get("cwd"))
    return ["pi", "--session" if recorded == str(cwd) else "--fork", log.session]


RULES = ResumeRules(folder=_folder, log_path=_log_path, command=_command)
