"""Parses Copilot CLI's events. A subagent's events lie among its parent's, marked by `agentId`."""

from collections.abc import Iterable

from msgspec.structs import replace

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in, identity_of
from lattice.sources.agents import generic
from lattice.sources.agents.copilot import workspace
from lattice.sources.events.content import (
    echoes,
    shell_run,
    text_events,
    thinking_events,
    tool_call,
    tool_result,
)
from lattice.sources.events.injected import InjectedText
from lattice.sources.events.rendering import readable
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    decode,
    dig,
    fields,
    normalized,
    objects,
    parse_time,
    pick,
    require_fields,
    string,
    uuid_in,
)
from objects_format.framing import Record

# The member that holds the text, for each type of event in which the CLI itself speaks.
_NOTICES = {
    "system.message": "content",
    "system.notification": "content",
    "skill.invoked": "content",
    "session.mode_notice_delivered": "content",
    "session.compaction_complete": "summaryContent",
    "session.handoff": "summary",
    "session.context_cleared": "initialMessage",
    "session.schedule_created": "prompt",
    "session.error": "message",
    "session.warning": "message",
    "session.info": "message",
    "subagent.failed": "error",
}
_BOOKKEEPING = frozenset({
    "abort", "assistant.turn_start", "assistant.turn_end", "external_tool.requested",
    "external_tool.completed", "hook.start", "hook.end", "permission.requested", "permission.completed",
    "session.auto_mode_resolved", "session.binary_asset", "session.compaction_start",
    "session.context_changed", "session.mode_changed", "session.model_change", "session.permissions_changed",
    "session.plan_changed", "session.resume", "session.shutdown", "session.start", "session.truncation",
    "session.usage_checkpoint", "session.workspace_file_changed", "subagent.started", "subagent.completed",
    "subagent.configured", "subagent.selected", "tool.execution_complete", "tool_search.activated",
    "session.usage_record",
})  # fmt: skip
_ANSWERS = ("User responded: ", "User selected: ")


def parse(record: Record) -> Parsed:
    """Returns the events or the title in one line."""
    if record.hint == workspace.HINT:
        return workspace.parse(record.data)
    entry = require_fields(decode(record.data))
    return generic.parse_message(entry) if "role" in entry else parse_event(entry)


def parse_event(entry: Fields) -> Parsed:
    """Does as `parse` with a decoded line."""
    kind = normalized(entry.get("type"))
    data = fields(entry.get("data"))
    if kind == "session.title_changed":
        return Parsed(title=string(data.get("title")))
    is_subagents = bool(entry.get("agentId") or data.get("parentToolCallId"))
    events = _events(kind, data, parse_time(entry.get("timestamp")), is_subagents)
    if is_subagents:
        events = [replace(event, name="subagent") if event.role == "assistant" else event for event in events]
    return Parsed(events)


def _events(kind: str, data: Fields, time: int | None, is_subagents: bool) -> list[Event]:
    call = data.get("toolCallId")
    match kind:
        case "user.message":
            return _prompt_events(data, time, is_subagents)
        case "assistant.message":
            events = thinking_events(data.get("reasoningText"), time)
            events += text_events("assistant", data.get("content"), time)
            for use in objects(data.get("toolRequests")):
                events += tool_call(use.get("name"), use.get("arguments"), use.get("toolCallId"), time)
            return events
        case "assistant.reasoning":
            return echoes(thinking_events(data.get("content"), time))
        case "session.task_complete":
            return echoes(text_events("assistant", data.get("summary"), time))
        case "tool.execution_start":
            return echoes(tool_call(data.get("toolName"), data.get("arguments"), call, time))
        case "tool.user_requested":
            arguments = data.get("arguments")
            return shell_run(string(dig(arguments, "command")) or readable(arguments), None, time)
        case "tool.execution_complete":
            return _result_events(data, time)
        case "permission.completed":
            return text_events("user", dig(data, "result", "feedback"), time)
    return text_events("system", data.get(_NOTICES[kind]), time) if kind in _NOTICES else []


def _prompt_events(data: Fields, time: int | None, is_subagents: bool) -> list[Event]:
    is_injected = data.get("isAutopilotContinuation") or normalized(data.get("source")) not in ("", "user")
    events = text_events("system" if is_subagents or is_injected else "user", data.get("content"), time)
    for attachment in objects(data.get("attachments")):
        events += text_events("system", pick(attachment, "text", "path", "url", "displayName"), time)
    return events


def _result_events(data: Fields, time: int | None) -> list[Event]:
    """Returns a tool's output, or the person's answer if the tool asked a question."""
    result = data.get("result")
    output = string(result) or dig(result, "content") or dig(data, "error", "message") or data.get("error")
    if isinstance(output, str) and output.startswith(_ANSWERS):
        return text_events("user", output.partition(": ")[2], time)
    return tool_result(output, data.get("toolCallId"), time)


def claims(entry: Fields) -> bool:
    """Says whether a line is a session's header, or a message, which comes first if that is damaged."""
    kind, data = normalized(entry.get("type")), fields(entry.get("data"))
    if kind == "session.start":
        return "sessionId" in data
    return kind in ("user.message", "assistant.message") and "content" in data and "id" in entry


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Reads the session's id and folder from its header."""
    header = fields(next(filter(claims, first_lines), {}).get("data"))
    session = string(header.get("sessionId")) or uuid_in(name)
    cwd = string(dig(header, "context", "cwd"))
    return LogMetadata(identity=identity_of(session), cwd=cwd, session=session)


def layout(document: Fields) -> Layout | None:
    """Recognises a session of the first versions, which kept OpenAI's messages in one document."""
    session = string(document.get("sessionId"))
    if not session or "timeline" not in document or not generic.holds_messages(document.get("chatMessages")):
        return None
    return Layout(("chatMessages", EACH), LogMetadata(identity=(session,), session=session))


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    layout,
    injected=InjectedText(
        tags=dict.fromkeys(("system_notification", "current_datetime", "reminder", "skill-context"), "system")
    ),
    details=details_in("lattice.sources.agents.copilot.details"),
    bookkeeping=_BOOKKEEPING,
)
