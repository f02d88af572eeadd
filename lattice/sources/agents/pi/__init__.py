"""Pi: a JSONL log for each session."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment
from lattice.system.files import expanded


def pi_home() -> Path:
    return from_environment("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")


def _places() -> Iterator[Path]:
    usual = from_environment("PI_CODING_AGENT_SESSION_DIR", pi_home() / "sessions")
    yield usual
    chosen = session_dir(pi_home())
    if chosen and chosen.is_absolute() and chosen != usual:
        yield chosen


def _project_places(project: Path) -> Iterator[Path]:
    """Yields the `sessionDir` of a project's own settings, or the user's if that is relative.

    A checkout's settings could name any folder, so only one with Pi's logs in it counts.
    """
    chosen = session_dir(project / ".pi") or session_dir(pi_home())
    if chosen and chosen not in _places() and any((project / chosen).glob("????-??-??T*Z_*.jsonl")):
        yield project / chosen


def session_dir(folder: Path) -> Path | None:
    """Returns the setting `sessionDir` of the `settings.json` in a folder."""
    path = folder / "settings.json"
    try:
        settings = msgspec.json.decode(path.read_text("utf-8-sig")) if path.is_file() else None
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return None
    chosen = settings.get("sessionDir") if isinstance(settings, dict) else None
    is_path = isinstance(chosen, str) and chosen.strip() and "\0" not in chosen
    return expanded(str(chosen)) if is_path else None


AGENT = Agent(places=_places, project_places=_project_places, is_resumable=True)
