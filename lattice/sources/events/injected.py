"""Tells what a person typed from what an agent's harness put into the same message."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from objects_format.derived import Role

# The two tables for ids must never change: a log without an id of its own is named after the first
# record that they do not call injected. Add a new tag or opening to the two tables below them.

# Whose words each wrapper holds. None marks one that only repeats its neighbour.
_WRAPPERS_FOR_IDS: Mapping[str, Role | None] = {
    **dict.fromkeys(("command-name", "command-args", "bash-input", "user_query"), "user"),
    **dict.fromkeys(("bash-stdout", "bash-stderr"), "tool"),
    **dict.fromkeys(
        (
            # Claude Code
            "system-reminder", "local-command-stdout", "local-command-stderr", "local-command-caveat",
            "task-notification", "ide_opened_file", "ide_selection", "ide_diagnostics", "teammate-message",
            "user-prompt-submit-hook", "session-start-hook", "bash-notification",
            # Codex
            "environment_context", "user_instructions", "subagent_notification", "turn_aborted",
            "user_shell_command", "skill", "recommended_plugins",
            # Cursor
            "user_info", "attached_files", "additional_data", "system_reminder", "git_status",
            "open_and_recently_viewed_files", "project_layout", "agent_transcripts", "cursor_commands",
            # Gemini CLI and Kiro
            "session_context", "state_snapshot", "EnvironmentContext", "steering-reminder",
        ),
        "system",
    ),
    "command-message": None,
}  # fmt: skip
_OPENINGS_FOR_IDS = (
    "[Request interrupted", "[SUGGESTION MODE", "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation", "# AGENTS.md instructions",
    "# AGENTS.md\n", "<scratchpad>\n", '{"task_id":',
)  # fmt: skip

_WRAPPERS: dict[str, Role | None] = {**_WRAPPERS_FOR_IDS}
_INJECTED_OPENINGS: tuple[str, ...] = (*_OPENINGS_FOR_IDS,)

_OPENING_TAG = r"(?<!`)<([A-Za-z_-]{5,40})(?: [^<>\n]{0,300})?>"
_is_making_id = ContextVar("is_making_id", default=False)


@contextmanager
def tables_for_ids() -> Iterator[None]:
    """Within it, every adapter tells injected text from typed text by the tables that never change."""
    token = _is_making_id.set(True)
    try:
        yield
    finally:
        _is_making_id.reset(token)


def split_injected_text(text: str) -> list[tuple[Role, str]]:
    """The parts of a message in the user's role, each with whose it really is."""
    for_id = _is_making_id.get()
    wrappers = _WRAPPERS_FOR_IDS if for_id else _WRAPPERS
    if text.startswith(_OPENINGS_FOR_IDS if for_id else _INJECTED_OPENINGS):
        return [("system", text)]
    if "<" not in text:
        return [("user", text)]
    parts: list[tuple[Role, str]] = []
    for tag, part in _unwrap(text, wrappers):
        role = wrappers[tag] if tag else "user"
        if tag == "command-args" and parts and parts[-1][0] == "user":
            part = f"{parts.pop()[1]} {part}"
        if role and part.strip():
            parts.append((role, part if len(part) == len(text) else part.strip()))
    return parts


def _unwrap(text: str, wrappers: Mapping[str, Role | None]) -> Iterator[tuple[str | None, str]]:
    """Cuts at known wrappers. One that never closes is only being mentioned, unless it opens the text."""
    done = 0
    unclosed = set()
    for opening in re.finditer(_OPENING_TAG, text):
        tag = opening[1]
        if opening.start() < done or tag not in wrappers or tag in unclosed:
            continue
        end = text.find(f"</{tag}>", opening.end())
        if end < 0 and (opening.start() or text.startswith(" ", opening.end())):
            unclosed.add(tag)
            continue
        end = len(text) if end < 0 else end
        yield None, text[done : opening.start()]
        yield tag, text[opening.end() : end]
        done = end + len(f"</{tag}>")
    yield None, text[done:]
