"""Codex: a JSONL log, called a rollout, for each thread."""

from collections.abc import Iterator
from pathlib import Path

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment


def _places() -> Iterator[Path]:
    home = from_environment("CODEX_HOME", Path.home() / ".codex")
    yield home / "sessions"
    yield home / "archived_sessions"


AGENT = Agent(
    places=_places,
)
