"""OpenHands: a folder for each conversation, with its state in one file and each event in another."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.places import from_environment

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Allowed
    from lattice.sources.model import Found

STATE = "base_state.json"
EVENTS = "events"


def _places() -> Iterator[Path]:
    home = from_environment("OPENHANDS_PERSISTENCE_DIR", Path.home() / ".openhands")
    yield from_environment("OPENHANDS_CONVERSATIONS_DIR", home / "conversations")


def event_number(name: str) -> int | None:
    """Returns the number in a file name such as `event-00012-UUID.json`."""
    number = name.removeprefix("event-").partition("-")[0]
    is_event = name.startswith("event-") and name.endswith(".json") and number.isdecimal()
    return int(number) if is_event else None


def _is_event(path: Path) -> bool:
    return event_number(path.name) is not None and path.absolute().parent.name == EVENTS


def _sidecars(path: str) -> list[str]:
    """Lists the folder of events. No event ever changes, so its time shows when there is a new one."""
    if path.endswith(STATE):
        return [path.removesuffix(STATE) + EVENTS]
    folder, found, _ = path.rpartition(f"{os.sep}{EVENTS}{os.sep}event-0000")
    return [f"{folder}{os.sep}{EVENTS}"] if found else []


def _read_with(path: Path) -> str | None:
    """Names the file that an event is read with: the conversation's state, or else its first event."""
    if not _is_event(path):
        return None
    if os.access(path.absolute().parent.with_name(STATE), os.F_OK):
        return STATE
    numbers = (event_number(sibling.name) for sibling in path.parent.iterdir())
    first = min((number for number in numbers if number is not None), default=None)
    return None if event_number(path.name) == first else "the first event of its conversation"


def _read_file(path: Path, blocks: Iterator[bytes], allowed: Allowed | None) -> Iterable[Found] | None:
    if not (_is_event(path) or (path.name == STATE and os.access(path.with_name(EVENTS), os.F_OK))):
        return None
    from lattice.sources.agents.openhands.folders import read_conversation

    return read_conversation(path.absolute(), allowed)


AGENT = Agent(places=_places, sidecars=_sidecars, read_with=_read_with, read_file=_read_file)
