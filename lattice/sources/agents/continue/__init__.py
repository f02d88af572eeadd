"""Continue: a JSON document for each session, from its CLI or its editor extensions."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Folder
    from lattice.sources.model import Log


def _places() -> list[Path]:
    return [from_environment("CONTINUE_GLOBAL_DIR", Path.home() / ".continue") / "sessions"]


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    """Gives each record the session's start as its hint. Only the index of sessions has that time."""
    from lattice.sources.values import decode_or_none, objects, parse_time

    if not {"kiro.kiroagent", "workspace-sessions"}.isdisjoint(path.parts):
        return replace(log, agent="kiro")  # Kiro's IDE writes the same shape.
    index = objects(decode_or_none(folder.read("sessions.json") or b"[]"))
    entry = next((entry for entry in index if entry.get("sessionId") == log.session), {})
    if not (time := parse_time(entry.get("dateCreated"))):
        return log
    return replace(
        log, pieces=[part if part.framing else replace(part, hint=str(time)) for part in log.pieces]
    )


AGENT = Agent(places=_places, complete=_complete)
