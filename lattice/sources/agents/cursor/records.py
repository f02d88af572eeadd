"""Parses Cursor's records: transcript lines, bubbles (its word for messages) and sections of text exports."""

import re
from collections.abc import Iterable
from textwrap import dedent
from typing import Any

from msgspec.structs import replace

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in, identity_of
from lattice.sources.agents import generic
from lattice.sources.agents.cursor.prompts import unwrapped
from lattice.sources.events.content import text_events, thinking_events, tool_call, tool_result
from lattice.sources.events.rendering import plain_text
from lattice.sources.model import Event, Parsed, TreePlace
from lattice.sources.values import (
    Fields,
    array,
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

UNDONE = "undone"
"""The hint of a bubble that an edit or a rewind left out of its conversation."""
_HIDDEN_REASONING = "[REDACTED]"
_LABEL = re.compile(r"(?m)^\[(Thinking|Tool call|Tool result)\]")


def parse(record: Record) -> Parsed:
    """Returns one record's events.

    A record with any hint but `UNDONE` is a section of a text, and the hint is its speaker.
    """
    if is_section(record):
        text = decode_text(record.data).replace("\r\n", "\n")
        return Parsed(_section_events(generic.ROLES.get(record.hint or "", "system"), text))
    entry = require_fields(decode(record.data))
    if role := _bubble_role(entry):
        place = TreePlace(is_withdrawn=True) if record.hint else None
        return Parsed(_bubble_events(role, entry), place=place)
    parsed = generic.parse_message(entry)
    events = [event for event in map(_without_hidden_reasoning, parsed.events) if event.text]
    if any(event.role == "user" for event in events):
        events = unwrapped(events, plain_text(dig(entry, "message", "content") or entry.get("content")))
    return replace(parsed, events=events)


def is_section(record: Record) -> bool:
    return bool(record.hint) and record.hint != UNDONE


def _section_events(role: Role, text: str) -> list[Event]:
    """Returns the events of a section. In a transcript, a label opens each thought, call and result."""
    if role != "assistant":
        return unwrapped(text_events(role, text, None), text)
    opening, *labelled = _LABEL.split(text)
    events = text_events(role, opening.strip(), None)
    for label, block in zip(labelled[::2], labelled[1::2], strict=True):
        # A block ends where a line is no longer indented, and the reply goes on.
        own, *rest = re.split(r"\n(?=\S)", block, maxsplit=1)
        tool, _, body = own.partition("\n")
        if label == "Thinking":
            events += thinking_events(own.strip(), None)
        elif label == "Tool call":
            events += tool_call(tool.strip(), dedent(body).strip(), None, None)
        else:
            events += tool_result(dedent(body).strip(), None, None, tool.strip())
        events += text_events(role, "".join(rest).strip(), None)
    return events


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
        *text_events("user", _answers(tool), time),
        *(event for text in _injected_texts(bubble) for event in text_events("system", text, time)),
    ]


def _answers(tool: Fields) -> str:
    """Returns what the person chose or typed, if the tool asked them questions."""
    if tool.get("name") != "ask_question":
        return ""
    questions = objects(dig(embedded(pick(tool, "params", "rawArgs")), "questions"))
    texts = []
    for answer in objects(dig(embedded(tool.get("result")), "answers")):
        asked = next((each for each in questions if each.get("id") == answer.get("questionId")), {})
        chosen = array(answer.get("selectedOptionIds"))
        texts += [
            option.get("label") for option in objects(asked.get("options")) if option.get("id") in chosen
        ]
        texts.append(answer.get("freeformText"))
    return plain_text(texts)


def _injected_texts(bubble: Fields) -> list[Any]:
    """Returns the code and terminal output that were attached to a bubble, its summary and its error."""
    context = fields(bubble.get("context"))
    attached = objects(context.get("selections")) + objects(context.get("terminalSelections"))
    summary = dig(embedded(bubble.get("conversationSummary")), "summary")
    return [*(each.get("text") for each in attached), summary, dig(bubble, "errorDetails", "message")]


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


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    layout,
    details=details_in("lattice.sources.agents.cursor.details"),
    bookkeeping=frozenset({"turn_ended"}),
)
