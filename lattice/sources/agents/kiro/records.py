"""Parses Kiro's records: its CLI's lines and rows, and its IDE's sessions, chats and executions."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in, identity_of
from lattice.sources.agents import generic
from lattice.sources.events.content import text_events, thinking_events, tool_call, tool_result
from lattice.sources.events.injected import InjectedText
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    array,
    decode,
    dig,
    fields,
    identifier,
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

_KINDS: dict[str, Role] = {"prompt": "user", "assistantmessage": "assistant", "toolresults": "tool"}
_PAYLOADS = {"user", "assistant", "tool_call", "tool_result", "turn_start", "session_metadata"}
_INJECTED = ("<identity>", "# System Prompt", "## Included Rules")
_INJECTED_TAGS = ("OPEN-EDITOR-FILES", "ACTIVE-EDITOR-FILE", "user-rule", "implicit-rules")
_PLACEHOLDER = "On it."


def parse(record: Record) -> Parsed:
    """Returns one record's events, whichever of Kiro's shapes it has."""
    entry = require_fields(decode(record.data))
    if role := _KINDS.get(normalized(entry.get("kind"))):
        data = require_fields(entry.get("data"), "`data`")
        time = parse_time(dig(data, "meta", "timestamp"))
        blocks = objects(data.get("content"))
        return Parsed([event for block in blocks for event in _block(role, block, time)])
    if normalized(entry.get("kind")) == "compaction":
        return Parsed(text_events("system", dig(entry, "data", "summary"), None))
    if _is_pair(entry):
        return Parsed(_prompt_events(fields(entry.get("user"))) + _reply_events(entry))
    if "actionType" in entry:
        return Parsed(_action_events(entry))
    payload = fields(entry.get("payload"))
    if normalized(payload.get("type")) == "tool_call":
        name = pick(payload, "toolName", "name")
        arguments = pick(payload, "args", "input")
        return Parsed(
            tool_call(name, arguments, payload.get("toolCallId"), parse_time(entry.get("timestamp")))
        )
    if normalized(payload.get("operationType")) == "reasoning":
        return Parsed(thinking_events(payload.get("content"), parse_time(entry.get("timestamp"))))
    if _is_placeholder(entry):
        return Parsed()
    parsed = generic.parse_message(entry)
    events = [_unless_injected(event) for event in parsed.events]
    for attached in objects(entry.get("contextItems")):
        events += text_events("system", attached.get("content"), None)
    return replace(parsed, events=events)


def _block(role: Role, block: Fields, time: int | None) -> list[Event]:
    kind = normalized(block.get("kind"))
    data = block.get("data")
    members = fields(data)
    if kind == "tooluse":
        return tool_call(members.get("name"), members.get("input"), members.get("toolUseId"), time)
    if kind == "toolresult":
        outputs = [_output(part.get("data")) for part in objects(members.get("content"))]
        return tool_result(outputs, members.get("toolUseId"), time)
    if kind == "thinking":
        return thinking_events(string(data) or members.get("text"), time)
    return text_events(role, "[image]" if kind == "image" else data, time)


def _output(data: Any) -> Any:
    """Returns what a shell command printed, or any other result as it is."""
    return "".join(string(fields(data).get(stream)) or "" for stream in ("stdout", "stderr")) or data


def _is_pair(entry: Fields) -> bool:
    """Says whether an entry holds both a prompt and its reply, as those in the CLI's database do."""
    return "content" in fields(entry.get("user")) and isinstance(entry.get("assistant"), dict)


def _prompt_events(user: Fields) -> list[Event]:
    """Returns a pair's prompt or tool results. The content has one member, named after its kind."""
    time = parse_time(user.get("timestamp"))
    events = text_events("system", user.get("additional_context"), time)
    for content in objects(list(fields(user.get("content")).values())):
        events += text_events("user", content.get("prompt"), time)
        for result in objects(content.get("tool_use_results")):
            outputs = [_output(value) for part in objects(result.get("content")) for value in part.values()]
            events += tool_result(outputs, result.get("tool_use_id"), time)
    return events


def _reply_events(pair: Fields) -> list[Event]:
    time = parse_time(dig(pair, "request_metadata", "stream_end_timestamp_ms"))
    events = []
    for reply in objects(list(fields(pair.get("assistant")).values())):
        events += text_events("assistant", reply.get("content"), time)
        for use in objects(reply.get("tool_uses")):
            events += tool_call(use.get("name"), use.get("args"), use.get("id"), time)
    return events


def _action_events(action: Fields) -> list[Event]:
    """Returns the events of one action in an IDE execution: a reply, reasoning or a tool call."""
    kind = action.get("actionType")
    time = parse_time(action.get("emittedAt"))
    call = action.get("actionId")
    if normalized(kind) == "say":
        return text_events("assistant", dig(action, "output", "message"), time)
    if normalized(kind) == "reasoning":
        return thinking_events(dig(action, "output", "message"), time)
    if not (arguments := action.get("input")):
        return []
    return tool_call(kind, arguments, call, time) + tool_result(action.get("output"), call, time, kind)


def _is_placeholder(entry: Fields) -> bool:
    """Says whether a message only stands in for a reply that is kept in an execution file."""
    return "executionId" in entry and dig(entry, "message", "content") == _PLACEHOLDER


def _unless_injected(event: Event) -> Event:
    """Gives the system's role to a user message that is really Kiro's prompt or rules."""
    injected = event.role == "user" and event.text.lstrip().startswith(_INJECTED)
    return replace(event, role="system") if injected else event


def claims(entry: Fields) -> bool:
    """Says whether a line is a message or a header of one of Kiro's JSONL logs."""
    if "kind" in entry and "data" in entry:
        return normalized(entry.get("kind")) in _KINDS
    if "payload" in entry and "id" in entry and "type" not in entry:
        return normalized(dig(entry, "payload", "type")) in _PAYLOADS
    is_header = normalized(entry.get("type")) == "metadata" or list(entry) == ["metadata"]
    return is_header and generic.read_metadata(entry).session is not None


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Reads the session's metadata from its header, with the id in the file's name as a second choice."""
    header = generic.read_metadata(next(filter(claims, first_lines), {}))
    session = header.session or uuid_in(name)
    return replace(header, identity=identity_of(session), session=session)


def layout(document: Fields) -> Layout | None:
    """Recognises an execution, a database row or an IDE session."""
    if execution := identifier(document.get("executionId")):
        return _execution_layout(execution, document)
    history = objects(document.get("history"))
    metadata = generic.read_metadata(document)
    if any(map(_is_pair, history)):
        cwd = string(dig(history[0], "user", "env_context", "env_state", "current_working_directory"))
        return Layout(("history", EACH), replace(metadata, cwd=cwd))
    if "sessionId" in document and any("message" in entry for entry in history):
        return Layout(("history", EACH), replace(metadata, warning=_missing_replies(history)))
    return None


def _execution_layout(execution: str, document: Fields) -> Layout | None:
    parent = identity_of(string(document.get("chatSessionId"))) or None
    for key in ("chat", "actions"):
        if array(document.get(key)):
            return Layout((key, EACH), LogMetadata(identity=(key, execution), parent=parent))
    return None


def _missing_replies(history: list[Fields]) -> str | None:
    """Returns a warning if a session holds placeholders instead of replies."""
    if count := sum(map(_is_placeholder, history)):
        return (
            f"Kiro wrote {_PLACEHOLDER!r} in place of {count} of its replies here; they are in its "
            "execution files, so add the whole kiro.kiroagent folder"
        )
    return None


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    layout,
    injected=InjectedText(
        tags=dict.fromkeys(_INJECTED_TAGS, "system"),
        prefixes=("--- CONTEXT ENTRY BEGIN ---", "CONTEXT TRANSFER:", "[SYSTEM NOTE"),
    ),
    details=details_in("lattice.sources.agents.kiro.details"),
    bookkeeping=frozenset({"turn_start", "turn_end", "session_metadata", "usage_summary"}),
)
