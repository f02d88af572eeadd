"""claude.ai's data export: conversations with their `chat_messages`."""

import re

from msgspec.structs import replace

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, identity_of
from lattice.sources.events.content import content_events, text_events, tool_result
from lattice.sources.model import Event, Parsed, TreePlace
from lattice.sources.values import (
    Fields,
    decode,
    dig,
    normalized,
    objects,
    parse_time,
    pick,
    require_fields,
    string,
)
from objects_format.derived import Role
from objects_format.framing import Record

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}
_NO_PARENT = "00000000-0000-4000-8000-000000000000"
_CURRENT = "current"
_THOUGHT = r"(?s)<antThinking>(.*?)(?:</antThinking>|\Z)"


def parse(record: Record) -> Parsed:
    """Returns a message's events, with the text of each attachment as a tool result."""
    message = require_fields(decode(record.data), "the message")
    role = _ROLES.get(normalized(message.get("sender")), "system")
    time = parse_time(message.get("created_at"))
    said = content_events(role, message.get("content"), time) or text_events(role, message.get("text"), time)
    events = [part for event in said for part in _thoughts_apart(event)]
    for upload in objects(message.get("attachments")):
        events += tool_result(upload.get("extracted_content"), None, time, "attachment")
    events += content_events("system", message.get("compaction_summary"), time)
    return Parsed(events, place=_place(message, is_current=record.hint == _CURRENT))


def _thoughts_apart(event: Event) -> list[Event]:
    """Splits a reply at the tags in which older models thought before they made an artifact."""
    if (event.role, event.kind) != ("assistant", "message") or "<antThinking>" not in event.text:
        return [event]
    runs = enumerate(run.strip() for run in re.split(_THOUGHT, event.text))
    return [replace(event, kind="thinking" if n % 2 else "message", text=run) for n, run in runs if run]


def _place(message: Fields, *, is_current: bool) -> TreePlace | None:
    """Returns a message's place in the tree, or None in older exports, which name no parents.

    The tree forks only when the person edits a prompt or retries.
    """
    parent = string(message.get("parent_message_uuid"))
    if parent is None:
        return None
    name = string(message.get("uuid"))
    return TreePlace(
        id=name,
        parent_id=None if parent == _NO_PARENT else parent,
        starts_turn=True,
        current_id=name if is_current else None,
    )


def layout(document: Fields) -> Layout | None:
    """Recognises a conversation by its `chat_messages`."""
    messages = document.get("chat_messages")
    if not isinstance(messages, list):
        return None
    name = string(pick(document, "uuid", "conversation_id"))
    metadata = LogMetadata(identity=identity_of(name), title=string(document.get("name")))
    # A conversation stands at its last message, unless the person went back to an earlier branch.
    leaf = string(document.get("current_leaf_message_uuid"))
    earlier = (n for n, message in enumerate(messages[:-1]) if leaf and dig(message, "uuid") == leaf)
    return Layout(("chat_messages", EACH), metadata, hints={f"/chat_messages/{n}": _CURRENT for n in earlier})


ADAPTER = Adapter(parse, layout=layout)
