"""Pi: a JSONL log for each session."""

from collections.abc import Iterator
from pathlib import Path

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment


def _places() -> Iterator[Path]:
    home = from_environment("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")
    yield from_environment("PI_CODING_AGENT_SESSION_DIR", home / "sessions")


AGENT = Agent(
    places=_places,
)
