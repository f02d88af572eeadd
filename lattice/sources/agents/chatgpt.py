"""ChatGPT's data export: conversations as trees of messages. Edits and retries are all read."""

from typing import Any

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, identity_of
from lattice.sources.events.content import text_events, thinking_events, tool_call, tool_result
from lattice.sources.events.rendering import placeholder, plain_text
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    array,
    decode,
    dig,
    fields,
    normalized,
    objects,
    parse_time,
    pick,
    require_fields,
    string,
)
from objects_format.derived import Role
from objects_format.framing import Record

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_TEXT = (
    "title",
    "url",
    "text",
    "result",
    "summary",
    "user_profile",
    "user_instructions",
    "model_set_context",
)


def parse(record: Record) -> Parsed:
    """Returns the events of one message in the tree."""
    return Parsed(_events(require_fields(decode(record.data), "the message")))


def _events(message: Fields) -> list[Event]:
    content = fields(message.get("content"))
    author = fields(message.get("author"))
    role = normalized(author.get("role"))
    kind = normalized(content.get("content_type"))
    text = _text(content)
    time = parse_time(message.get("create_time"))
    if kind in ("thoughts", "reasoning_recap"):
        ideas = objects(content.get("thoughts"))
        return thinking_events([idea.get(key) for idea in ideas for key in ("summary", "content")], time)
    if role == "tool":
        return tool_result(text, None, time, author.get("name"))
    if role == "assistant" and normalized(message.get("recipient")) not in ("all", ""):
        return tool_call(message.get("recipient"), text, None, time)
    if kind.endswith("editable_context") or dig(message, "metadata", "is_visually_hidden_from_conversation"):
        return text_events("system", text, time)
    return text_events(_ROLES.get(role, "system"), text, time)


def _text(content: Fields) -> str:
    """Joins a message's parts and whichever other members hold its text."""
    parts = [_part_text(part) for part in array(content.get("parts"))]
    return plain_text(parts + [string(content.get(key)) for key in _TEXT])


def _part_text(part: Any) -> str | None:
    return string(part) or string(dig(part, "text")) or placeholder(part)


def layout(document: Fields) -> Layout | None:
    """Recognises a conversation by its `mapping` of nodes."""
    nodes = document.get("mapping")
    if not isinstance(nodes, dict):
        return None
    if "current_node" not in document and not any("message" in fields(node) for node in nodes.values()):
        return None
    # Early exports gave a conversation no id; its first node's is as lasting.
    name = string(pick(document, "conversation_id", "id")) or next(iter(nodes), None)
    metadata = LogMetadata(identity=identity_of(name), title=string(document.get("title")))
    return Layout(("mapping", EACH, "message"), metadata)


ADAPTER = Adapter(parse, layout=layout)
