"""ChatGPT's data export: conversations as trees of messages. Edits and retries are all read."""

import re
from typing import TYPE_CHECKING, Any

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, identity_of
from lattice.sources.events.content import text_events, thinking_events, tool_call, tool_result
from lattice.sources.events.rendering import placeholder, plain_text
from lattice.sources.model import Event, Parsed, TreePlace
from lattice.sources.values import (
    Fields,
    array,
    decode,
    dig,
    embedded,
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

if TYPE_CHECKING:
    from lattice.sources.details import RecordDetails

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
# The interface replaces these with citations and cards. They are spelled in Unicode's private use area,
# as START kind SEPARATOR arguments END, or in older replies as in 【3†source】.
_MARKER = "\ue200([^\ue200\ue201]*)\ue201|[\ue203\ue204\ue206]|【[\\d:]+†[^【】\n]*】"
_SEPARATOR = "\ue202"
_CURRENT = "current "


def parse(record: Record) -> Parsed:
    """Returns the events of one message, and its place in the tree if `_tree` gave it a hint."""
    message = require_fields(decode(record.data), "the message")
    return Parsed(_events(message) + _report(message), place=_place(record))


def _place(record: Record) -> TreePlace | None:
    if record.hint is None:
        return None
    parent = record.hint.removeprefix(_CURRENT)
    return TreePlace(
        id=record.pointer,
        parent_id=None if parent == "/" else parent,
        starts_turn=True,  # The tree forks only when the person edits a prompt or asks for another reply.
        current_id=record.pointer if record.hint.startswith(_CURRENT) else None,
    )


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
        return tool_result(text or _search_results(message), None, time, author.get("name"))
    if role == "assistant" and normalized(message.get("recipient")) not in ("all", ""):
        return tool_call(message.get("recipient"), text, None, time)
    if kind.endswith("editable_context") or dig(message, "metadata", "is_visually_hidden_from_conversation"):
        return text_events("system", text, time)
    if role == "assistant":
        text = re.sub(_MARKER, _shown, text)
    return text_events(_ROLES.get(role, "system"), text, time)


def _shown(marker: re.Match[str]) -> str:
    """Returns the words that a marker puts into its sentence: the name of an entity, or a link's text."""
    kind, _, arguments = (marker[1] or "").partition(_SEPARATOR)
    first = arguments.partition(_SEPARATOR)[0]
    if kind.endswith("entity"):  # Its arguments are a list of a category or a reference, a name, and more.
        return next(filter(None, map(string, array(embedded(first))[1:2])), "")
    return first if kind in ("url", "link_title", "video") else ""


def _report(message: Fields) -> list[Event]:
    """Returns a deep research report, which is a message within the state of the widget that shows it."""
    metadata = fields(message.get("metadata"))
    states = (
        dig(metadata, "chatgpt_sdk", "widget_state"),
        dig(metadata, "chatgpt_sdk", "tool_response_metadata", "venus_widget_state"),
        metadata.get("venus_widget_state"),
    )
    for state in states:
        if report := fields(dig(embedded(state), "report_message")):
            time = parse_time(report.get("create_time") or message.get("create_time"))
            text = re.sub(_MARKER, _shown, _text(fields(report.get("content"))))
            return text_events("assistant", text, time)
    return []


def _search_results(message: Fields) -> str:
    """Returns the pages that a web search found. Its message has no text of its own."""
    groups = objects(dig(message, "metadata", "search_result_groups"))
    pages = [page for group in groups for page in objects(group.get("entries"))]
    return plain_text([string(page.get(key)) for page in pages for key in ("title", "url", "snippet")])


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
    return Layout(("mapping", EACH, "message"), metadata, hints=_tree(nodes, document.get("current_node")))


def _tree(nodes: Fields, current: object) -> dict[str, str]:
    """Returns each message's hint, which is the pointer of its parent, or "/" if it has none.

    A message does not name its parent: only the node around it does. A tree without a fork needs no hints.
    """
    parents = {name: string(dig(node, "parent")) for name, node in nodes.items()}
    named = [parent for parent in parents.values() if parent]
    if len(set(named)) == len(named):
        return {}
    hints = {}
    for name, parent in parents.items():
        passed = set()
        while parent and parent not in passed and not dig(nodes.get(parent), "message"):
            passed.add(parent)
            parent = parents.get(parent)
        hints[_pointer(name)] = (_CURRENT if name == current else "") + (_pointer(parent) if parent else "/")
    return hints


def _pointer(node: str) -> str:
    return f"/mapping/{node.replace('~', '~0').replace('/', '~1')}/message"


def details(record: Record) -> "RecordDetails":
    """Returns the model that wrote a message. An export has no token counts."""
    from lattice.sources.details import RecordDetails

    return RecordDetails(model=string(dig(decode(record.data), "metadata", "model_slug")))


ADAPTER = Adapter(parse, layout=layout, details=details)
