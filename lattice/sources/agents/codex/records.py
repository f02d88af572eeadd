"""Codex rollouts: Responses API items, bare in the oldest logs and in an envelope since."""

from collections.abc import Iterable
from typing import Any

from lattice.sources.adapter import Adapter, LogMetadata, details_in, identity_of
from lattice.sources.events import responses
from lattice.sources.events.content import (
    content_events,
    echoes,
    text_events,
    tool_result,
)
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    array,
    decode,
    dig,
    fields,
    normalized,
    parse_time,
    require_fields,
    string,
    uuid_in,
)
from objects_format.derived import Role
from objects_format.framing import Record

_ENVELOPES = {"session_meta", "response_item", "event_msg", "turn_context", "compacted"}
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_IDE_REQUEST = "## My request for Codex"


def parse(record: Record) -> Parsed:
    """Returns the events or the thread's name in one line."""
    entry = require_fields(decode(record.data))
    kind = normalized(entry.get("type"))
    time = parse_time(entry.get("timestamp"))
    if kind not in _ENVELOPES:
        return Parsed(_item_events(entry, time))
    payload = require_fields(entry.get("payload"), "`payload`")
    if kind == "response_item":
        return Parsed(_item_events(payload, time))
    if kind == "compacted":
        return Parsed(text_events("system", payload.get("message"), time))
    completed = _completed_events(fields(payload.get("item")), time)
    return Parsed(echoes(completed), title=string(payload.get("thread_name")))


def _item_events(item: Fields, time: int | None) -> list[Event]:
    """Returns the events in one item of the Responses API."""
    kind = normalized(item.get("type"))
    if kind == "message" or (not kind and "role" in item):
        return _message_events(_ROLES.get(normalized(item.get("role")), "system"), item.get("content"), time)
    return responses.item_events(item, time)


def _message_events(role: Role, content: Any, time: int | None) -> list[Event]:
    """Returns a message's events, with the context that the IDE puts before a request set apart."""
    events = []
    for block in array(content) or [content]:
        text = string(fields(block).get("text")) or ""
        if role == "user" and _IDE_REQUEST in text:
            context, _, request = text.partition(_IDE_REQUEST)
            events += text_events("system", context.strip(), time)
            events += text_events("user", request.lstrip(":").strip(), time)
        else:
            events += content_events(role, block, time)
    return events


def _completed_events(item: Fields, time: int | None) -> list[Event]:
    """Returns the output of a finished command or MCP call, which the model may not have seen in full.

    Other kinds of completed item only repeat a response item.
    """
    kind = normalized(item.get("type"))
    if kind == "commandexecution":
        return tool_result(item.get("aggregated_output"), item.get("id"), time, "exec_command")
    if kind == "mcptoolcall":
        name = f"mcp__{string(item.get('server'))}__{string(item.get('tool'))}"
        return tool_result(dig(item, "result", "content"), item.get("id"), time, name)
    return []


def _is_bare_header(entry: Fields) -> bool:
    return "id" in entry and "timestamp" in entry and ("instructions" in entry or "git" in entry)


def claims(entry: Fields) -> bool:
    """Says whether a line is an envelope, or the header or state line of an old rollout."""
    if "payload" in entry:
        return normalized(entry.get("type")) in _ENVELOPES
    return entry.get("record_type") == "state" or (_is_bare_header(entry) and "role" not in entry)


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Reads the thread's id, folder and parent from the first header.

    Forks and subagents repeat their parent's header after their own.
    """
    entries = iter(first_lines)
    first = next(filter(claims, entries), {})
    if normalized(first.get("type")) == "session_meta":
        header = fields(first.get("payload"))
    else:
        header = first if _is_bare_header(first) else {}
    thread = string(header.get("id")) or uuid_in(name)
    parent = string(dig(header, "source", "subagent", "thread_spawn", "parent_thread_id"))
    parent = parent or string(header.get("session_id"))
    return LogMetadata(
        identity=identity_of(thread),
        cwd=string(header.get("cwd")) or next(filter(None, map(cwd_in, entries)), None),
        session=thread,
        parent=(parent,) if parent and parent != thread else None,
    )


def cwd_in(entry: Fields) -> str | None:
    """Returns the working directory that an entry names. The oldest logs give it only in injected context."""
    for block in array(entry.get("content")):
        context = string(dig(block, "text")) or ""
        if context.startswith("<environment_context>"):
            return context.partition("<cwd>")[2].partition("</cwd>")[0] or None
    return string(dig(entry, "payload", "cwd"))


ADAPTER = Adapter(parse, claims, describe, details=details_in("lattice.sources.agents.codex.details"))
