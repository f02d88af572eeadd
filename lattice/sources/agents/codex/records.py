"""Codex rollouts: Responses API items, bare in the oldest logs and in an envelope since."""

from collections.abc import Iterable
from typing import Any

from lattice.sources.adapter import Adapter, LogMetadata, known_as
from lattice.sources.content import content_events, echoes, said, thought, tool_call, tool_result
from lattice.sources.model import Event, Parsed
from lattice.sources.rendering import plain_text
from lattice.sources.values import (
    Fields,
    array,
    decode,
    dig,
    embedded,
    fields,
    moment,
    pick,
    require_fields,
    string,
    uuid_in,
    word,
)
from objects_format.derived import Role
from objects_format.framing import Record

_ENVELOPES = {"session_meta", "response_item", "event_msg", "turn_context", "compacted"}
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_STATUS_OPENINGS = ("Exit code:", "Chunk ID:", "Command:", "Wall time", "Script ")
_IDE_REQUEST = "## My request for Codex"


def parse(record: Record) -> Parsed:
    entry = require_fields(decode(record.data))
    kind, time = word(entry.get("type")), moment(entry.get("timestamp"))
    if kind not in _ENVELOPES:
        return Parsed(item_events(entry, time))
    payload = require_fields(entry.get("payload"), "`payload`")
    if kind == "response_item":
        return Parsed(item_events(payload, time))
    if kind == "compacted":
        return Parsed(said("system", payload.get("message"), time))
    completed = _completed_events(fields(payload.get("item")), time)
    return Parsed(echoes(completed), title=string(payload.get("thread_name")))


def item_events(item: Fields, time: int | None) -> list[Event]:
    """The events in one item of the Responses API."""
    kind = word(item.get("type"))
    if kind == "message" or (not kind and "role" in item):
        return _message_events(_ROLES.get(word(item.get("role")), "system"), item.get("content"), time)
    if kind == "reasoning":
        return thought(array(item.get("summary")) + array(item.get("content")), time)
    if kind.endswith("_call"):
        name = item.get("name") or kind.removesuffix("_call")
        return tool_call(name, pick(item, "arguments", "input", "action"), item.get("call_id"), time)
    if kind.endswith("_output"):
        return tool_result(_bare_output(pick(item, "output", "tools")), item.get("call_id"), time)
    return []


def _message_events(role: Role, content: Any, time: int | None) -> list[Event]:
    events = []
    for block in array(content) or [content]:
        text = string(fields(block).get("text")) or ""
        context, marker, request = text.partition(_IDE_REQUEST) if role == "user" else ("", "", "")
        if marker:
            events += said("system", context.strip(), time) + said("user", request.lstrip(":").strip(), time)
        else:
            events += content_events(role, block, time)
    return events


def _bare_output(output: Any) -> str:
    """The output without Codex's status lines, so that it equals its copy in `item_completed`."""
    is_json = isinstance(output, str) and output.startswith('{"output"')
    wrapped = fields(embedded(output) if is_json else output)
    text = plain_text(wrapped.get("output") if "output" in wrapped and "metadata" in wrapped else output)
    if not text.startswith(_STATUS_OPENINGS):
        return text
    if isinstance(output, list) and plain_text(output[0]).endswith(("\nOutput:", "\nOutput:\n")):
        return plain_text(output[1:]) or text
    status, _, body = text.partition("\nOutput:\n")
    return body if body and "Wall time" in status else text


def _completed_events(item: Fields, time: int | None) -> list[Event]:
    """Other events mirror an item. These can hold output that the model was never shown in full."""
    kind = word(item.get("type"))
    if kind == "commandexecution":
        return tool_result(item.get("aggregated_output"), item.get("id"), time, "exec_command")
    if kind == "mcptoolcall":
        name = f"mcp__{string(item.get('server'))}__{string(item.get('tool'))}"
        return tool_result(dig(item, "result", "content"), item.get("id"), time, name)
    return []


def _is_bare_header(entry: Fields) -> bool:
    return "id" in entry and "timestamp" in entry and ("instructions" in entry or "git" in entry)


def claims(entry: Fields) -> bool:
    if "payload" in entry:
        return word(entry.get("type")) in _ENVELOPES
    return entry.get("record_type") == "state" or (_is_bare_header(entry) and "role" not in entry)


def describe(name: str, opening: Iterable[Fields]) -> LogMetadata:
    """Forks and subagents repeat their parent's header after their own, so only the first counts."""
    entries = iter(opening)
    first = next(filter(claims, entries), {})
    if word(first.get("type")) == "session_meta":
        header = fields(first.get("payload"))
    else:
        header = first if _is_bare_header(first) else {}
    thread = string(header.get("id")) or uuid_in(name)
    parent = string(dig(header, "source", "subagent", "thread_spawn", "parent_thread_id"))
    parent = parent or string(header.get("session_id"))
    return LogMetadata(
        identity=known_as(thread),
        cwd=string(header.get("cwd")) or next(filter(None, map(_cwd, entries)), None),
        session=thread,
        parent=(parent,) if parent and parent != thread else None,
    )


def _cwd(entry: Fields) -> str | None:
    """The oldest logs give the working directory only in the context that they inject."""
    for block in array(entry.get("content")):
        context = string(dig(block, "text")) or ""
        if context.startswith("<environment_context>"):
            return context.partition("<cwd>")[2].partition("</cwd>")[0] or None
    return string(dig(entry, "payload", "cwd"))


ADAPTER = Adapter(parse, claims, describe)
