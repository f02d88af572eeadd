"""The hook protocol that Claude Code defined and Codex adopted."""

from collections.abc import Callable, Mapping
from pathlib import Path

from lattice.errors import InvalidArgument
from lattice.hosts.hooks.event import Event, Fields, text
from lattice.hosts.hooks.logs import import_logs

Handler = Callable[[Event], Fields | None]

_LOG_KEYS = ("transcript_path", "agent_transcript_path")
_SAVING = {"Stop", "StopFailure", "SubagentStop", "PreCompact", "PostCompact", "SessionEnd"}
_IGNORED = {
    "Notification", "PermissionRequest", "PostToolBatch", "PreToolUse", "SessionStart", "SubagentStart",
    "UserPromptSubmit",
}  # fmt: skip


def route(event: Event, handlers: Mapping[str, Handler]) -> Fields | None:
    name = str(event.require("hook_event_name"))
    if name in handlers:
        return handlers[name](event)
    if name in _SAVING:
        import_logs(event, _logs(event.payload), expected=name == "Stop")
    elif name not in _IGNORED:
        raise InvalidArgument(f"The event {name[:80]!r} is not known.")
    return None


def _logs(payload: Fields) -> list[Path]:
    """The session's log, then its subagents'."""
    named = [Path(path) for key in _LOG_KEYS if (path := text(payload.get(key)))]
    subagents = [log for path in named for log in sorted(path.with_suffix("").glob("subagents/**/*.jsonl"))]
    return named + subagents


def archive(event: Event, output: bytes | str, *, error: bool = False, replace: bool = False) -> str | None:
    """Returns the receipt, if the output is to give way to one."""
    if not output:
        return None
    payload = event.payload
    with event.open_store() as store:
        result = store.put(
            output,
            tool=text(payload.get("tool_name")),
            session=text(payload.get("session_id")),
            call=text(payload.get("tool_use_id")),
            arguments=payload.get("tool_input"),
            error=error,
            agent=event.host,
            replace=replace,
        )
    event.warnings += filter(None, [result.warning])  # `put` has recorded it.
    return result.content if result.replaced else None
