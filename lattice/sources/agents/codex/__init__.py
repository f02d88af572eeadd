"""Codex: a JSONL log, called a rollout, for each thread.

Threads' names are in `session_index.jsonl`, which gains a line at each renaming. A thread's own lines are
stored with its rollout, as its sidecar.
"""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Folder
    from lattice.sources.model import Log

NAME_LINE = "thread-name"
"""The hint of a stored line of the index."""

_ID = rb'"id"\s*:\s*"([^"]+)"'
_UUID_LENGTH = 36
_ID_OFFSET = len("rollout-2026-01-31T23-59-59-")


def codex_home() -> Path:
    return from_environment("CODEX_HOME", Path.home() / ".codex")


def _places() -> Iterator[Path]:
    home = codex_home()
    yield home / "sessions"
    yield home / "archived_sessions"


def _index_beside(rollout: str) -> str | None:
    """Returns the path of the index in the Codex home that a rollout lies in, if it lies in one."""
    for folder in ("sessions", "archived_sessions"):
        home, found, _ = rollout.rpartition(f"{os.sep}{folder}{os.sep}")
        if found:
            return f"{home}{os.sep}session_index.jsonl"
    return None


def _name_lines(index: str, thread: str) -> list[bytes]:
    """Returns the lines of an index that name a thread, oldest first."""
    try:
        status = os.lstat(index)
        if not stat.S_ISREG(status.st_mode):
            return []
        return _lines_by_thread(index, (status.st_size, status.st_mtime_ns)).get(thread.encode(), [])
    except (OSError, UnicodeError):
        return []


@lru_cache(maxsize=2)
def _lines_by_thread(index: str, state: tuple[int, int]) -> dict[bytes, list[bytes]]:
    """Reads an index, once for each `state` of the file. A line that is still being written is left out."""
    lines: dict[bytes, list[bytes]] = {}
    for line in map(bytes.strip, Path(index).read_bytes().split(b"\n")):
        if line.endswith(b"}") and (thread := re.search(_ID, line)):
            lines.setdefault(thread[1], []).append(line)
    return lines


def _times_named(rollout: str) -> int:
    """Counts the names that a rollout's thread has had, so that a renaming has only that file read again."""
    name = rollout.rpartition(os.sep)[2]
    index = _index_beside(rollout) if name.startswith("rollout-") else None
    return len(_name_lines(index, name[_ID_OFFSET : _ID_OFFSET + _UUID_LENGTH])) if index else 0


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    """Adds the names that the thread was given."""
    from objects_format.framing import Piece

    index = _index_beside(str(path))
    if index is None or log.session is None or not folder.allows(Path(index)):
        return log
    return replace(log, sidecars=[Piece(line, hint=NAME_LINE) for line in _name_lines(index, log.session)])


AGENT = Agent(places=_places, revision=_times_named, complete=_complete, is_resumable=True)
