"""Factory's Droid: a JSONL log for each session, with its model and token counts in a file beside it."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Folder
    from lattice.sources.model import Log

SETTINGS_SUFFIX = ".settings.json"


def _places() -> list[Path]:
    return [from_environment("FACTORY_HOME_OVERRIDE", Path.home()) / ".factory" / "sessions"]


def _sidecars(path: str) -> list[str]:
    is_log = ".factory" in path and path.endswith(".jsonl")
    return [path.removesuffix(".jsonl") + SETTINGS_SUFFIX] if is_log else []


def _read_with(path: Path) -> str | None:
    from lattice.sources.containers.folder import name_if_file

    session, found, _ = path.name.partition(SETTINGS_SUFFIX)
    return name_if_file(path.with_name(f"{session}.jsonl")) if found else None


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    from lattice.sources.agents.droid.records import with_usage

    return with_usage(log, path.stem + SETTINGS_SUFFIX, folder)


AGENT = Agent(places=_places, sidecars=_sidecars, read_with=_read_with, complete=_complete)
