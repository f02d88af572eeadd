"""Parses the messages of Zed's threads: `{"User": ...}` and `{"Agent": ...}`, or the older `segments`."""

from typing import Any

import msgspec

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in, identity_of
from lattice.sources.agents import generic
from lattice.sources.events.content import (
    content_events,
    text_events,
    thinking_events,
    tool_call,
    tool_result,
)
from lattice.sources.events.rendering import plain_text
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    array,
    decode,
    dig,
    embedded,
    fields,
    normalized,
    objects,
    pick,
    require_fields,
    string,
)
from objects_format.derived import Role
from objects_format.framing import Record


class Context(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a message needs to know of its thread. Messages have no times, so `time` is when it began."""

    time: int | None = None
    folders: list[str] = []
    branch: str | None = None
    model: str | None = None


def context_of(record: Record) -> Context:
    """Returns the context in a record's hint. A thread that was not read from the database has none."""
    try:
        return msgspec.json.decode(record.hint or "{}", type=Context)
    except msgspec.DecodeError:
        return Context()


def parse(record: Record) -> Parsed:
    """Returns the events of one message."""
    value = decode(record.data)
    if value == "Resume":  # The person clicked to let the agent go on.
        return Parsed()
    entry, time = require_fields(value), context_of(record).time
    if "Compaction" in entry:
        return Parsed(text_events("system", dig(entry, "Compaction", "Summary"), time))
    message = message_in(entry)
    if "role" in message:
        events = _older_events(message, time)
    else:
        role: Role = "user" if "User" in entry else "assistant"
        events = [event for item in objects(message.get("content")) for event in _item(role, item, time)]
    # A reply's results are stored after all of its content. Each is shown after its call.
    results = {string(result.get("tool_use_id")): result for result in results_in(message)}
    ordered = []
    for event in events:
        ordered.append(event)
        if event.call and event.call in results:
            ordered += _result(results.pop(event.call), time)
    return Parsed(ordered + [event for result in results.values() for event in _result(result, time)])


def message_in(entry: Fields) -> Fields:
    return fields(pick(entry, "User", "Agent")) or entry


def results_in(message: Fields) -> list[Fields]:
    """Returns a message's tool results, which are keyed by their calls' ids or, formerly, listed."""
    results = message.get("tool_results")
    keyed = [
        {**fields(result), "tool_use_id": dig(result, "tool_use_id") or call}
        for call, result in fields(results).items()
    ]
    return objects(results) or objects(keyed)


def arguments_of(use: Fields) -> Any:
    """Returns a call's arguments, which newer versions wrap as `{"type": "json", "value": ...}`."""
    given = use.get("input")
    if fields(given).keys() == {"type", "value"}:
        return dig(given, "value")
    return given or embedded(use.get("raw_input"))


def _item(role: Role, item: Fields, time: int | None) -> list[Event]:
    if "Thinking" in item:
        return thinking_events(dig(item, "Thinking", "text"), time)
    if "ToolUse" in item:
        return _call(fields(item.get("ToolUse")), time)
    if "Mention" in item:
        return text_events("system", dig(item, "Mention", "content"), time)
    return text_events(role, "[image]" if "Image" in item else item.get("Text"), time)


def _older_events(message: Fields, time: int | None) -> list[Event]:
    role = generic.ROLES.get(normalized(message.get("role")), "system")
    segments = [part for part in objects(message.get("segments")) if "text" in part]
    events = content_events(
        "system" if message.get("is_hidden") else role, segments or message.get("text"), time
    )
    events += text_events("system", message.get("context"), time)
    return events + [event for use in objects(message.get("tool_uses")) for event in _call(use, time)]


def _call(use: Fields, time: int | None) -> list[Event]:
    return tool_call(use.get("name"), arguments_of(use), use.get("id"), time)


def _result(result: Fields, time: int | None) -> list[Event]:
    content = result.get("content")
    parts = [
        "[image]" if "Image" in fields(part) else plain_text(fields(part).get("Text", part))
        for part in array(content) or [content]
    ]
    return tool_result(parts, result.get("tool_use_id"), time, result.get("tool_name"))


def worktrees(thread: Fields) -> list[Fields]:
    return objects(dig(thread, "initial_project_snapshot", "worktree_snapshots"))


def layout(document: Fields) -> Layout | None:
    """Recognises a thread by the shape of its messages. It holds no id."""
    messages = objects(document.get("messages"))
    if not any(map(_is_message, messages)):
        return None
    metadata = LogMetadata(
        title=string(pick(document, "title", "summary")),
        cwd=next((string(tree.get("worktree_path")) for tree in worktrees(document)), None),
        parent=identity_of(string(dig(document, "subagent_context", "parent_thread_id"))) or None,
    )
    has_total = any(fields(document.get("cumulative_token_usage")).values())
    usage = "cumulative_token_usage" if has_total else "request_token_usage"
    return Layout(("messages", EACH), metadata, extras=(usage,))


def _is_message(entry: Fields) -> bool:
    if "role" in entry:
        return type(entry.get("id")) is int and ("segments" in entry or "tool_uses" in entry)
    return "content" in fields(pick(entry, "User", "Agent"))


ADAPTER = Adapter(parse, layout=layout, details=details_in("lattice.sources.agents.zed.details"))
