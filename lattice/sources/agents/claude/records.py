"""Parses Claude Code's JSONL entries and its files of tool results."""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lattice.sources.adapter import Adapter, LogMetadata, details_in, identity_of
from lattice.sources.events.content import content_events, echoes, text_events, tool_result
from lattice.sources.model import Event, Parsed, TreePlace
from lattice.sources.values import (
    Fields,
    Malformed,
    decode,
    decode_text,
    dig,
    fields,
    normalized,
    parse_time,
    pick,
    require_fields,
    string,
    uuid_in,
)
from objects_format.derived import Role
from objects_format.framing import Record

TOOL_RESULT_FILE = "tool-result"

_TITLES = {"summary", "ai-title", "custom-title"}
_BOOKKEEPING = {
    "file-history-snapshot", "queue-operation", "permission-mode", "ai-title", "custom-title",
    "api-request-blob",
}  # fmt: skip
_SESSION = ("sessionId", "session_id")
_NOTICES: dict[str, Role] = {"local_command": "user", "away_summary": "system"}


class _Message(Struct, gc=False):
    content: str | list[Any] | dict[str, Any] | None


class _Entry(Struct, rename="camel", gc=False):
    """The members that are read. The decoder steps over the rest: `toolUseResult` is a third of a log."""

    type: str
    uuid: Any = None
    parent_uuid: Any = None
    logical_parent_uuid: Any = None
    subtype: Any = None
    timestamp: Any = None
    message: _Message | str | None = None
    content: Any = None
    attachment: Any = None
    operation: Any = None
    origin: Any = None
    is_meta: Any = None
    is_sidechain: Any = None
    is_compact_summary: Any = None
    summary: Any = None
    ai_title: Any = None
    custom_title: Any = None


_decode_entry = msgspec.json.Decoder(_Entry).decode


def parse(record: Record) -> Parsed:
    """Returns the events or the title in one entry, or in one file of tool output."""
    if record.hint == TOOL_RESULT_FILE:
        return Parsed(_tool_result_file_events(record))
    entry = decode(record.data, _decode_entry)
    if not isinstance(entry, _Entry):
        entry = _lenient_entry(require_fields(entry))
    kind = normalized(entry.type)
    if kind in ("user", "assistant"):
        return Parsed(_message_events(kind, entry), place=_place(entry))
    if kind in _TITLES:
        name = string(entry.custom_title)
        return Parsed(title=name or string(entry.ai_title or entry.summary), is_title_by_person=bool(name))
    return Parsed(_queue_and_notice_events(kind, entry), place=_place(entry))


def _place(entry: _Entry) -> TreePlace | None:
    if entry.is_sidechain:  # Older versions write a subagent's own tree into the parent's log.
        return None
    return TreePlace(string(entry.uuid), string(entry.parent_uuid or entry.logical_parent_uuid))


def _lenient_entry(members: Fields) -> _Entry:
    """Builds an entry that the strict decoder refused for its characters, letter case or shape."""
    wanted: Fields = {field.name: members.get(field.encode_name) for field in msgspec.structs.fields(_Entry)}
    message = wanted["message"]
    if not isinstance(message, str):
        content = dig(message, "content")
        wanted["message"] = _Message(content) if isinstance(content, str | list | dict) else None
    return _Entry(**wanted)


def _message_events(kind: str, entry: _Entry) -> list[Event]:
    if entry.message is None:
        raise Malformed("`message.content` is missing, or is neither text nor a list of blocks")
    content = entry.message if isinstance(entry.message, str) else entry.message.content
    role = "assistant" if kind == "assistant" else _author_role(entry)
    events = content_events(role, content, parse_time(entry.timestamp))
    if entry.is_sidechain and entry.parent_uuid is None and role == "system":
        return [replace(event, is_task=True) for event in events]
    return events


def _author_role(entry: _Entry) -> Role:
    """Returns who wrote a `user` record. A subagent's prompts come from its parent, not a person."""
    if entry.is_meta or entry.is_compact_summary:
        return "system"
    if entry.origin:
        return "user" if normalized(dig(entry.origin, "kind")) == "human" else "system"
    return "system" if entry.is_sidechain else "user"


def _queue_and_notice_events(kind: str, entry: _Entry) -> list[Event]:
    """Returns notices, and prompts typed while the agent was busy.

    A queued prompt may or may not become a message later, so it is an echo.
    """
    if kind == "queue-operation" and normalized(entry.operation) == "enqueue":
        return echoes(content_events("user", entry.content, parse_time(entry.timestamp)))
    if kind == "attachment" and normalized(dig(entry.attachment, "type")) == "queued_command":
        queued = fields(entry.attachment)
        role: Role = "user" if normalized(queued.get("commandMode")) in ("prompt", "") else "system"
        return echoes(content_events(role, queued.get("prompt"), parse_time(entry.timestamp)))
    if kind == "system" and (speaker := _NOTICES.get(normalized(entry.subtype))):
        return text_events(speaker, entry.content, parse_time(entry.timestamp))
    return []


def _tool_result_file_events(record: Record) -> list[Event]:
    """Returns a file's text as the result of the call that it is named after. PDFs and media have none."""
    if record.data.startswith((b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")):
        return []
    name = (record.file or "").rpartition("/")[2].partition(".")[0]
    call = name if name.startswith("toolu_") and name.isascii() else None
    return tool_result(decode_text(record.data), call, None)


def claims(entry: Fields) -> bool:
    """Says whether a line is a message or a bookkeeping entry of Claude Code's."""
    kind = normalized(entry.get("type"))
    if kind in ("user", "assistant"):
        return "message" in entry and ("uuid" in entry or "sessionId" in entry)
    in_tree = "leafUuid" in entry or ("parentUuid" in entry and "sessionId" in entry)
    return kind in _BOOKKEEPING or (in_tree and "role" not in entry)


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Finds a log's session and folder.

    A log can open with the previous session's id, so the id in its file name comes first.
    """
    first = next((entry for entry in first_lines if pick(entry, *_SESSION)), {})
    session = string(pick(first, *_SESSION))
    cwd = next(filter(None, (string(entry.get("cwd")) for entry in first_lines)), None)
    if agent := _subagent(name, first):
        identity = (*identity_of(session), agent)
        return LogMetadata(identity=identity, cwd=cwd, session=session, parent=identity_of(session) or None)
    if named := uuid_in(name):
        session = named
    elif any(entry.get("sessionId") == name for entry in first_lines):
        session = name
    return LogMetadata(identity=identity_of(session), cwd=cwd, session=session)


def _subagent(name: str, first: Fields) -> str | None:
    """Returns the subagent's own id, if the log is a subagent's.

    Its records carry the parent's session id, and some open by replaying the parent's records.
    """
    if name.startswith("agent-"):
        return name.removeprefix("agent-").partition(" ")[0]
    return string(first.get("agentId")) if first.get("isSidechain") else None


ADAPTER = Adapter(parse, claims, describe, details=details_in("lattice.sources.agents.claude.details"))
