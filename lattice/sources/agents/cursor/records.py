"""Cursor: agent transcripts, the bubbles in its database and in JSON exports, and its text exports."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, known_as
from lattice.sources.agents import generic
from lattice.sources.content import said, thought, tool_call, tool_result
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    decode,
    decode_text,
    dig,
    embedded,
    fields,
    moment,
    objects,
    pick,
    require_fields,
    string,
    uuid_in,
    word,
)
from objects_format.derived import Role
from objects_format.framing import Record

_HIDDEN_REASONING = "[REDACTED]"


def parse(record: Record) -> Parsed:
    """A record with a hint is a section of a text export, and the hint is its speaker."""
    if record.hint:
        text = decode_text(record.data).replace("\r\n", "\n")
        return Parsed(said(generic.ROLES.get(record.hint, "system"), text, None))
    entry = require_fields(decode(record.data))
    if role := _bubble_role(entry):
        return Parsed(_bubble_events(role, entry))
    parsed = generic.parse_message(entry)
    return replace(parsed, events=[event for event in map(_unmasked, parsed.events) if event.text])


def _unmasked(event: Event) -> Event:
    if event.role != "assistant" or not event.text.endswith(_HIDDEN_REASONING):
        return event
    return replace(event, text=event.text.removesuffix(_HIDDEN_REASONING).rstrip())


def _bubble_role(entry: Fields) -> Role | None:
    kind = entry.get("type")
    if kind in (1, "1"):
        return "user"
    return "assistant" if kind in (2, "2") else None


def _bubble_events(role: Role, bubble: Fields) -> list[Event]:
    time = moment(pick(bubble, "createdAt", "timestamp") or dig(bubble, "timingInfo", "clientRpcSendTime"))
    thinking, tool = bubble.get("thinking"), fields(bubble.get("toolFormerData"))
    name, call = tool.get("name"), tool.get("toolCallId")
    return [
        *thought(string(thinking) or dig(thinking, "text"), time),
        *said(role, pick(bubble, "text", "rawText", "content"), time),
        *tool_call(name, pick(tool, "rawArgs", "params"), call, time),
        *tool_result(_output(tool), call, time, name),
    ]


def _output(tool: Fields) -> Any:
    result = embedded(pick(tool, "result", "error"))
    return string(pick(fields(result), "output", "contents")) or result


def claims(entry: Fields) -> bool:
    if "bubbleId" in entry:
        return _bubble_role(entry) is not None
    message = fields(entry.get("message"))
    return "type" not in entry and "content" in message and word(entry.get("role")) in generic.ROLES


def describe(name: str, opening: Iterable[Fields]) -> LogMetadata:
    return LogMetadata(identity=known_as(uuid_in(name)), session=uuid_in(name))


def heading(document: Fields) -> LogMetadata:
    header = fields({**fields(document.get("head")), **fields(document.get("data")), **document})
    composer = string(pick(header, "composerId", "tabId"))
    common = generic.heading(header)
    return LogMetadata(
        identity=known_as(composer) or common.identity,
        title=common.title or string(header.get("chatTitle")),
        cwd=common.cwd or string(dig(header, "workspaceIdentifier", "uri", "fsPath")),
        session=composer or common.session,
        parent=known_as(string(dig(header, "subagentInfo", "parentComposerId"))) or None,
    )


def layout(document: Fields) -> Layout | None:
    is_cursors = "composerId" in document or "cursor" in word(pick(document, "source", "app"))
    for key in ("bubbles", "conversation", "messages", "turns"):
        entries = objects(document.get(key))
        has_bubbles = any(
            _bubble_role(entry) and ("text" in entry or "bubbleId" in entry) for entry in entries
        )
        if has_bubbles or ((is_cursors or key == "bubbles") and generic.holds_messages(entries)):
            return Layout((key, EACH), heading(document))
    return None


ADAPTER = Adapter(parse, claims, describe, layout)
