"""Handles Pi's events. Each arrives as Pi made it, with `ctx` added, and the reply goes back to Pi."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from lattice.errors import InvalidArgument
from lattice.hosts.hooks.content import encoded, read_spill, text_of, with_text
from lattice.hosts.hooks.event import HookEvent
from lattice.hosts.hooks.logs import import_logs, report_failed_sync
from lattice.hosts.pi import GET_TOOL, open_configured
from lattice.text.json_values import Fields, fields, text

_IGNORED = {"agent_end", "session_compact", "turn_end"}


class _Output(NamedTuple):
    data: bytes
    is_whole: bool


def handle(event: HookEvent) -> Fields | None:
    """Handles one event from Pi, or one request from the extension."""
    name = str(event.require("type"))
    if name in _REQUESTS:
        return _REQUESTS[name](event)
    if name in _EVENTS:
        may_save = event.workspace.may_save(_session(event), _logs(event))
        return _EVENTS[name](event) if may_save else None
    if name not in _IGNORED:
        raise InvalidArgument(f"The event {name[:80]!r} is not known.")
    return None


def _context(event: HookEvent) -> Fields:
    return fields(event.payload.get("ctx"))


def _session(event: HookEvent) -> str | None:
    return text(_context(event).get("sessionId"))


def _start(event: HookEvent) -> None:
    """Protects the session's results from `gc` while Pi runs, and checks the project's settings."""
    session = _session(event)
    pid = _context(event).get("pid")
    if session and isinstance(pid, int):
        with event.open_store() as store:
            store.lease(session, pid)
    report_failed_sync(event)
    event.workspace.pi_settings()  # So that the user hears of a bad file at once.
    if warning := event.workspace.pi_settings_warning():
        event.warn(warning)


def _logs(event: HookEvent) -> list[Path]:
    log = text(_context(event).get("sessionFile"))
    return [Path(log)] if log else []


def _save(event: HookEvent) -> None:
    import_logs(event, _logs(event))


def _shut_down(event: HookEvent) -> None:
    """Imports the log, then releases the lease: from then on the log's receipts protect the results."""
    import_logs(event, _logs(event), at_exit=True)
    if session := _session(event):
        with event.open_store() as store:
            store.release(session)


def _tool_result(event: HookEvent) -> Fields | None:
    """Archives a tool's output, and returns a receipt in its place if it is long."""
    payload = event.payload
    content = event.require("content")
    output = _read_output(event, text_of(content))
    if not output.data:
        return None
    with open_configured(event) as store:
        result = store.put(
            output.data,
            tool=text(payload.get("toolName")),
            session=_session(event),
            call=text(payload.get("toolCallId")),
            arguments=payload.get("input"),
            error=payload.get("isError") is True,
            agent="pi",
            # A call that has a parent was made by a script, which needs its data.
            replace=event.receipts and output.is_whole and not payload.get("parentToolCallId"),
            get_tool=GET_TOOL,
            cwd=event.folder,
        )
    event.report_put(result.warning)
    if not result.replaced:
        return None
    reply: Fields = {"content": with_text(content, result.content)}
    if details := fields(payload.get("details")):
        # `truncation` would keep 50 KiB of the output, secrets included, in Pi's log.
        reply["details"] = {key: value for key, value in details.items() if key != "truncation"}
    return reply


def _read_output(event: HookEvent, shown: str) -> _Output:
    """Returns the output as it was before Pi cut it, or only the `shown` part if the rest is lost."""
    spill = text(fields(event.payload.get("details")).get("fullOutputPath"))
    if not spill:
        return _Output(encoded(shown), is_whole=True)
    structured = fields(event.payload.get("structuredContent"))
    kept = text(structured.get("output")) if structured.get("truncated") is False else None
    whole = encoded(kept) if kept else read_spill(event, spill)
    if not whole:
        return _Output(encoded(shown), is_whole=False)
    # After its note on the cut, Pi says how the command ended. The file does not.
    _, note, ending = shown.rpartition(f"{spill}]")
    return _Output(whole + encoded(ending if note else ""), is_whole=True)


# Pi starts a process for every event, so the handlers below import their modules only when called.


def _reduce(event: HookEvent) -> Fields | None:
    from lattice.hosts.pi.reduction import reduce_context

    return reduce_context(event, _context(event)) if event.receipts else None


def _describe_tools(_: HookEvent) -> Fields:
    from lattice.hosts.pi.tools import describe

    return {"tools": describe()}


def _call_tool(event: HookEvent) -> Fields:
    from lattice.hosts.pi.tools import call

    return call(event)


def _run_command(event: HookEvent) -> Fields:
    from lattice.hosts.pi.commands import run

    return run(event)


_EVENTS: dict[str, Callable[[HookEvent], Fields | None]] = {
    "session_start": _start,
    "tool_result": _tool_result,
    "context": _reduce,
    "agent_settled": _save,
    "session_before_compact": _save,
    "session_shutdown": _shut_down,
}
# These come from the extension itself. They save nothing, so a private session may make them too.
_REQUESTS: dict[str, Callable[[HookEvent], Fields]] = {
    "describe": _describe_tools,
    "tool": _call_tool,
    "command": _run_command,
}
