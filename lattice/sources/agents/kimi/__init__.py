"""Kimi Code, and the Python CLI before it: a folder for each session, with a `wire.jsonl` for each agent."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Folder
    from lattice.sources.model import Log

_LOG = "wire.jsonl"
STATE = "state.json"


def _places() -> Iterator[Path]:
    yield from_environment("KIMI_CODE_HOME", Path.home() / ".kimi-code") / "sessions"
    yield from_environment("KIMI_SHARE_DIR", Path.home() / ".kimi") / "sessions"


def _sidecars(path: str) -> list[str]:
    if not path.endswith(_LOG):
        return []
    session = path.removesuffix(_LOG).removesuffix(f"agents{os.sep}main{os.sep}")
    return [session + STATE]


def _read_with(path: Path) -> str | None:
    """Names `wire.jsonl` as the log to read in place of a `context.jsonl` beside it.

    The Python CLI repeats a session there, without times and only since the last compaction.
    """
    if path.name.startswith("context") and path.suffix == ".jsonl":
        log = path.with_name(_LOG)
        return _LOG if os.path.isfile(log) and log.stat().st_size else None  # noqa: PTH113 (Path's can raise.)
    return None


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    from lattice.sources.agents.kimi.folders import with_session

    return with_session(log, path.absolute(), folder)


AGENT = Agent(
    places=_places, sidecars=_sidecars, read_with=_read_with, metadata_files={STATE: _LOG}, complete=_complete
)
