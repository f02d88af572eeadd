"""Builds the message that Claude Code and Codex show the user when saving is broken, without nagging."""

import os
import time
from contextlib import suppress
from pathlib import Path

from lattice.hosts.hooks.event import HookEvent
from objects_format.ids import compound_id

# A failure here means a turn that is not saved, so it is shown every time.
_TURN_EVENTS = {"SessionStart", "Stop", "SubagentStop", "PreCompact", "SessionEnd"}
_MAX_CHARACTERS = 1000
_CAUSE_CHARACTERS = 80  # Enough to tell causes apart, without the ids and file names that differ each time.
_MARKER_LIFE_SECONDS = 7 * 24 * 60 * 60


def system_message(event: HookEvent) -> str | None:
    """Returns the event's notices and first failure, or None if there is nothing new to show.

    A notice is shown once in a session, and so is each cause of failure after a tool call.
    """
    name = event.payload.get("hook_event_name")
    if not isinstance(name, str):
        return None
    lines = [f"lattice: {notice}" for notice in event.notices if _is_first_time(event, notice)]
    if event.failures:
        failure = event.failures[0]
        if name in _TURN_EVENTS or _is_first_time(event, failure[:_CAUSE_CHARACTERS]):
            lines.append(f"lattice could not save: {failure[:_MAX_CHARACTERS]} See `lattice doctor`.")
    return _printable("\n".join(lines)) or None


def _printable(message: str) -> str:
    return "".join(char if char.isprintable() or char == "\n" else "\ufffd" for char in message)


def _is_first_time(event: HookEvent, subject: str) -> bool:
    """Returns whether `subject` is new to this session, and leaves a marker file to remember it.

    The marker is outside the store, which may be what is broken, and empty, so that it fits a full disk.
    """
    name = compound_id("shown", ascii(event.payload.get("session_id")), os.fsencode(subject))
    try:
        folder = Path.home() / ".local/state/lattice/shown"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).touch(exist_ok=False)
    except (OSError, RuntimeError):  # RuntimeError: there is no home folder.
        return False
    _delete_old_markers(folder)
    return True


def _delete_old_markers(folder: Path) -> None:
    with suppress(OSError):
        for marker in folder.iterdir():
            if marker.stat().st_mtime < time.time() - _MARKER_LIFE_SECONDS:
                marker.unlink()
