"""Parses Cursor's records: transcript lines, bubbles (its word for messages) and sections of text exports."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, identity_of
from lattice.sources.agents import generic
from lattice.sources.events.content import text_events, thinking_events, tool_call, tool_result
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    decode,
    decode_text,
    dig,
    embedded,
    fields,
    normalized,
    objects,
    parse_time,
    pick,
    require_fields,
    string,
    uuid_in,
)
from objects_format.derived import Role
from objects_format.framing import Record

_HIDDEN_REASONING = "[REDACTED]"


def parse(record: Record) -> Parsed:
    """Returns one record's events.

    A record with a hint is a section of a text, and the hint is its speaker.
    """
    if record.hint:
        text = decode_text(record.data).replace("\r\n", "\n")
        return Parsed(text_events(generic.ROLES.get(record.hint, "system"), text, None))
    entry = require_fields(decode(record.data))
    if role := _bubble_role(entry):
        return Parsed(_bubble_events(role, entry))
    parsed = generic.parse_message(entry)
    return replace(
        parsed, events=[event for event in map(_without_hidden_reasoning, parsed.events) if event.text]
    )


def _without_hidden_reasoning(event: Event) -> Event:
    """Removes the marker that Cursor leaves at the end of a reply in place of its reasoning."""
    if event.role != "assistant" or not event.text.endswith(_HIDDEN_REASONING):
        return event
    return replace(event, text=event.text.removesuffix(_HIDDEN_REASONING).rstrip())


def _bubble_role(entry: Fields) -> Role | None:
    """Returns the role that a bubble's numeric type stands for, or None if the entry is no bubble."""
    kind = entry.get("type")
    if kind in (1, "1"):
        return "user"
    return "assistant" if kind in (2, "2") else None


def _bubble_events(role: Role, bubble: Fields) -> list[Event]:
    time = parse_time(
        pick(bubble, "createdAt", "timestamp") or dig(bubble, "timingInfo", "clientRpcSendTime")
    )
    thinking = bubble.get("thinking")
    tool = fields(bubble.get("toolFormerData"))
    name = tool.get("name")
    call = tool.get("toolCallId")
    return [
        *thinking_events(string(thinking) or dig(thinking, "text"), time),
        *text_events(role, pick(bubble, "text", "rawText", "content"), time),
        *tool_call(name, pick(tool, "rawArgs", "params"), call, time),
        *tool_result(_output(tool), call, time, name),
    ]


def _output(tool: Fields) -> Any:
    result = embedded(pick(tool, "result", "error"))
    return string(pick(fields(result), "output", "contents")) or result


def claims(entry: Fields) -> bool:
    """Says whether a line is a bubble, or a transcript's message with its role outside it."""
    if "bubbleId" in entry:
        return _bubble_role(entry) is not None
    message = fields(entry.get("message"))
    return "type" not in entry and "content" in message and normalized(entry.get("role")) in generic.ROLES


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Takes the session's id from the file's name, since a transcript holds none."""
    return LogMetadata(identity=identity_of(uuid_in(name)), session=uuid_in(name))


def read_metadata(document: Fields) -> LogMetadata:
    """Reads a conversation's id, title, folder and parent from a database row or an export."""
    nested = fields(document.get("head")) | fields(document.get("data"))
    header = fields({**nested, **document})
    composer = string(pick(header, "composerId", "tabId"))
    common = generic.read_metadata(header)
    return LogMetadata(
        identity=identity_of(composer) or common.identity,
        title=common.title or string(header.get("chatTitle")),
        cwd=common.cwd or string(dig(header, "workspaceIdentifier", "uri", "fsPath")),
        session=composer or common.session,
        parent=identity_of(string(dig(header, "subagentInfo", "parentComposerId"))) or None,
    )


def layout(document: Fields) -> Layout | None:
    """Recognises an export by its bubbles, or by messages in a document that names Cursor."""
    is_cursors = "composerId" in document or "cursor" in normalized(pick(document, "source", "app"))
    for key in ("bubbles", "conversation", "messages", "turns"):
        entries = objects(document.get(key))
        has_bubbles = any(
            _bubble_role(entry) and ("text" in entry or "bubbleId" in entry) for entry in entries
        )
        if has_bubbles or ((is_cursors or key == "bubbles") and generic.holds_messages(entries)):
            return Layout((key, EACH), read_metadata(document))
    return None


ADAPTER = Adapter(parse, claims, describe, layout)
