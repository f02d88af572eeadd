"""What Claude Code and Codex show the person when saving is broken, and how often."""

import os
import time
from contextlib import suppress

from lattice.hosts.hooks.event import HookEvent
from lattice.store.location import expanded
from objects_format.ids import compound_id

# A failure here means a turn that is not saved, so it is shown every time.
_TURN_EVENTS = {"SessionStart", "Stop", "SubagentStop", "PreCompact", "SessionEnd"}
_MAX_CHARACTERS = 1000
_CAUSE_CHARACTERS = 80  # Enough to tell causes apart, without the ids and file names that differ each time.
_MARK_SECONDS = 7 * 24 * 60 * 60


def system_message(event: HookEvent) -> str | None:
    """After a tool call each cause of failure is shown once in a session, and so is a notice at any time."""
    name = event.payload.get("hook_event_name")
    if not isinstance(name, str):
        return None
    lines = [f"lattice: {notice}" for notice in event.notices if _is_first_time(event, notice)]
    if event.failures and (
        name in _TURN_EVENTS or _is_first_time(event, event.failures[0][:_CAUSE_CHARACTERS])
    ):
        lines.append(f"lattice could not save: {event.failures[0][:_MAX_CHARACTERS]} See `lattice doctor`.")
    message = "\n".join(lines)
    return "".join(c if c.isprintable() or c == "\n" else "\ufffd" for c in message) or None


def _is_first_time(event: HookEvent, subject: str) -> bool:
    """Leaves a mark outside the store, which may be what is broken. An empty file fits on a full disk."""
    folder = expanded("~/.local/state/lattice/shown")
    name = compound_id("shown", ascii(event.payload.get("session_id")), os.fsencode(subject))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).touch(exist_ok=False)
    except OSError:
        return False
    with suppress(OSError):
        for mark in folder.iterdir():
            if mark.stat().st_mtime < time.time() - _MARK_SECONDS:
                mark.unlink()
    return True
