"""Pi's events. Each arrives as Pi made it, with `ctx` added, and the reply is what its handler returns."""

from collections.abc import Callable
from pathlib import Path

from lattice.errors import InvalidArgument
from lattice.hosts.hooks.content import encoded, read_spill, text_of, with_text
from lattice.hosts.hooks.event import Event, Fields, fields, text
from lattice.hosts.hooks.logs import import_logs
from lattice.hosts.pi import GET_TOOL, config

_IGNORED = {"agent_end", "session_compact", "turn_end"}


def handle(event: Event) -> Fields | None:
    name = str(event.require("type"))
    if name in _HANDLERS:
        return _HANDLERS[name](event)
    if name not in _IGNORED:
        raise InvalidArgument(f"The event {name[:80]!r} is not known.")
    return None


def _context(event: Event) -> Fields:
    return fields(event.payload.get("ctx"))


def _session(event: Event) -> str | None:
    return text(_context(event).get("sessionId"))


def _start(event: Event) -> None:
    session, pid = _session(event), _context(event).get("pid")
    if session and isinstance(pid, int):
        with event.open_store() as store:
            store.lease(session, pid)
    config.read_settings(event.folder)  # So that the user hears of a bad file at once.
    if ignored := ", ".join(config.ignored_keys(event.folder)):
        event.warn(f"{config.FILE} has settings of the repository map, which do nothing: {ignored}.")


def _save(event: Event) -> None:
    log = text(_context(event).get("sessionFile"))
    import_logs(event, [Path(log)] if log else [], expected=False)


def _shut_down(event: Event) -> None:
    _save(event)  # First: once the log is stored, its receipts protect what the lease did.
    if session := _session(event):
        with event.open_store() as store:
            store.release(session)


def _tool_result(event: Event) -> Fields | None:
    payload, content = event.payload, event.require("content")
    output, is_whole = _whole_output(event, text_of(content))
    if not output:
        return None
    with config.open_configured(event) as store:
        result = store.put(
            output,
            tool=text(payload.get("toolName")),
            session=_session(event),
            call=text(payload.get("toolCallId")),
            arguments=payload.get("input"),
            error=payload.get("isError") is True,
            agent="pi",
            # A call that has a parent was made by a script, which needs its data.
            replace=is_whole and not payload.get("parentToolCallId"),
            get_tool=GET_TOOL,
        )
    event.warnings += filter(None, [result.warning])  # `put` has recorded it.
    if not result.replaced:
        return None
    reply: Fields = {"content": with_text(content, result.content)}
    if details := fields(payload.get("details")):
        # `truncation` would keep 50 KiB of the output, secrets included, in Pi's log.
        reply["details"] = {key: value for key, value in details.items() if key != "truncation"}
    return reply


def _whole_output(event: Event, shown: str) -> tuple[bytes, bool]:
    """The output before Pi cut it, and whether that could be had."""
    spill = text(fields(event.payload.get("details")).get("fullOutputPath"))
    if not spill:
        return encoded(shown), True
    structured = fields(event.payload.get("structuredContent"))
    kept = text(structured.get("output")) if structured.get("truncated") is False else None
    whole = encoded(kept) if kept else read_spill(event, spill)
    if not whole:
        return encoded(shown), False
    # After its note on the cut, Pi says how the command ended. The file does not.
    _, note, ending = shown.rpartition(f"{spill}]")
    return whole + encoded(ending if note else ""), True


def _reduce(event: Event) -> Fields | None:
    from lattice.hosts.pi.reduction import reduce_context

    return reduce_context(event, _context(event))


def _describe_tools(_: Event) -> Fields:
    from lattice.hosts.pi.tools import describe

    return {"tools": describe()}


def _call_tool(event: Event) -> Fields:
    from lattice.hosts.pi.tools import call

    return call(event)


def _run_command(event: Event) -> Fields:
    from lattice.hosts.pi.commands import run

    return run(event)


_HANDLERS: dict[str, Callable[[Event], Fields | None]] = {
    "session_start": _start,
    "tool_result": _tool_result,
    "context": _reduce,
    "agent_settled": _save,
    "session_before_compact": _save,
    "session_shutdown": _shut_down,
    # The extension's own:
    "describe": _describe_tools,
    "tool": _call_tool,
    "command": _run_command,
}
