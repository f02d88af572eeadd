"""Codex: a JSONL log, called a rollout, for each thread."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from lattice.sources.adapter import Adapter


def _adapter() -> Adapter:
    from lattice.sources.agents.codex.records import ADAPTER

    return ADAPTER


def _places() -> Iterator[Path]:
    home = from_environment("CODEX_HOME", Path.home() / ".codex")
    yield home / "sessions"
    yield home / "archived_sessions"


AGENT = Agent(
    adapter=_adapter,
    places=_places,
)
