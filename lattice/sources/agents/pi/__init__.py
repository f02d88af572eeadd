"""Pi: a JSONL log for each session."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from lattice.sources.adapter import Adapter


def _adapter() -> Adapter:
    from lattice.sources.agents.pi.records import ADAPTER

    return ADAPTER


def _places() -> Iterator[Path]:
    home = from_environment("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")
    yield from_environment("PI_CODING_AGENT_SESSION_DIR", home / "sessions")


AGENT = Agent(
    adapter=_adapter,
    places=_places,
)
