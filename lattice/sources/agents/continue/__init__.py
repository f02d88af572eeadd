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
    """Leaves to Kiro, whose IDE writes the same shape, the sessions that lie in its folder."""
    is_kiros = not {"kiro.kiroagent", "workspace-sessions"}.isdisjoint(path.parts)
    return replace(log, agent="kiro") if is_kiros else log


AGENT = Agent(places=_places, complete=_complete)
