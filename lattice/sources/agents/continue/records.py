"""Parses the items of a Continue session's `history`: a message, with its attachments and tool results."""

import re
from typing import Any

from msgspec.structs import replace

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in
from lattice.sources.agents import generic
from lattice.sources.events.content import echoes, text_events, thinking_events, tool_call, tool_result
from lattice.sources.events.rendering import plain_text
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    decode,
    dig,
    fields,
    normalized,
    objects,
    parse_time,
    path_in_uri,
    require_fields,
    string,
)
from objects_format.framing import Record

# Kiro's IDE writes the same shape, with some of these members added.
_KIRO_MEMBERS = ("executionId", "sessionType", "autonomyMode", "workspacePath")
_ANSWER = re.compile(r'(?s)User (?:answered|provided custom answer|selected option \d+): "(.*)"')


def parse(record: Record) -> Parsed:
    """Returns the events of one item. Items have no times, so the hint is when the session began."""
    item = require_fields(decode(record.data))
    events = [] if normalized(record.pointer) == "/usage" else _events(item)
    return Parsed([replace(event, time=parse_time(record.hint)) for event in events])


def _events(item: Fields) -> list[Event]:
    message = require_fields(item.get("message"), "`message`")
    role, content = normalized(message.get("role")), message.get("content")
    if role == "thinking":
        return thinking_events(content, None)
    if role == "tool":  # The extensions repeat here what the call's state holds.
        return echoes(_result_events(plain_text(content), message.get("toolCallId"), None))
    summary = string(item.get("conversationSummary"))
    events = thinking_events(dig(item, "reasoning", "text"), None)
    if not summary or summary != content:
        events += generic.turn_events(generic.ROLES.get(role, "system"), message, content, None)
    for state in objects(item.get("toolCallStates")) or objects([item.get("toolCallState")]):
        call, function = state.get("toolCallId"), fields(dig(state, "toolCall", "function"))
        if not message.get("toolCalls"):
            events += tool_call(function.get("name"), function.get("arguments"), call, None)
        events += _result_events("\n\n".join(_contents(state.get("output"))), call, function.get("name"))
    for injected in (*_contents(item.get("contextItems")), summary):
        events += text_events("system", injected, None)
    return events


def _contents(context_items: Any) -> list[str]:
    return [text for item in objects(context_items) if (text := string(item.get("content")))]


def _result_events(output: str, call: Any, tool: Any) -> list[Event]:
    """Returns a tool's output, or the person's answer if the tool asked a question."""
    if tool == "AskQuestion" and (answer := _ANSWER.fullmatch(output)):
        return text_events("user", answer[1], None)
    return tool_result(output, call, None, tool)


def layout(document: Fields) -> Layout | None:
    """Recognises a session that bears no mark of Kiro."""
    session, history = string(document.get("sessionId")), objects(document.get("history"))
    if not session or "workspaceDirectory" not in document:
        return None
    if not any("message" in item and "contextItems" in item for item in history):
        return None
    if any(member in part for part in (document, *history) for member in _KIRO_MEMBERS):
        return None
    folder = string(document.get("workspaceDirectory"))
    metadata = LogMetadata(
        identity=(session,),
        title=string(document.get("title")),
        cwd=path_in_uri(folder) or folder,
        session=session,
    )
    counts_each_reply = any(dig(item, "message", "usage") for item in history)
    return Layout(("history", EACH), metadata, extras=() if counts_each_reply else ("usage",))


ADAPTER = Adapter(parse, layout=layout, details=details_in("lattice.sources.agents.continue.details"))
