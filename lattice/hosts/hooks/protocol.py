"""The part of the hook protocol that Claude Code and Codex share."""

from collections.abc import Callable, Mapping
from pathlib import Path

from lattice.hosts.hooks.event import HookEvent
from lattice.hosts.hooks.logs import import_logs, report_failed_sync
from lattice.text.json_values import Fields, text

Handler = Callable[[HookEvent], Fields | None]

_LOG_KEYS = ("transcript_path", "agent_transcript_path")
_IMPORT_EVENTS = {"Stop", "StopFailure", "SubagentStop", "PreCompact", "PostCompact", "SessionEnd"}
_IGNORED_EVENTS = {
    "Notification", "PermissionRequest", "PostToolBatch", "PreToolUse", "SubagentStart", "UserPromptSubmit",
}  # fmt: skip


def route(event: HookEvent, handlers: Mapping[str, Handler]) -> Fields | None:
    """Imports the session's logs if the event calls for it, then runs the host's own handler, if any.

    Nothing is done for a private session or an ignored project.
    """
    name = str(event.require("hook_event_name"))
    named_logs = [Path(path) for key in _LOG_KEYS if (path := text(event.payload.get(key)))]
    if not event.workspace.may_save(text(event.payload.get("session_id")), named_logs):
        return None
    if name in _IMPORT_EVENTS:
        _import_session(event, name, named_logs)
    elif name == "SessionStart":
        report_failed_sync(event)
    elif name not in handlers and name not in _IGNORED_EVENTS:
        event.warn(f"The event {name[:80]!r} is not known.")
    return handlers[name](event) if name in handlers else None


def _import_session(event: HookEvent, name: str, logs: list[Path]) -> None:
    """Imports the logs that the event names, and those of their subagents."""
    subagents = [log for path in logs for log in sorted(path.with_suffix("").glob("subagents/**/*.jsonl"))]
    if name == "Stop" and logs and not logs[0].is_file():
        event.fail(f"The log {logs[0]} is not there.")
    import_logs(event, list(dict.fromkeys(logs + subagents)), at_exit=name == "SessionEnd")
    if name == "Stop" and (moved_store := event.workspace.moved_store):
        event.notify(
            f"The store that the hooks name is gone, so this session is saved in {moved_store}. "
            f"Run `lattice install {event.host}` to update them."
        )


def archive(
    event: HookEvent, output: bytes | str, *, error: bool = False, replace: bool = False
) -> str | None:
    """Stores a tool's output. Returns a receipt if `replace` allows one and the output is long enough."""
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
            replace=replace and event.receipts,
            cwd=event.folder,
        )
    event.report_put(result.warning)
    return result.content if result.replaced else None
