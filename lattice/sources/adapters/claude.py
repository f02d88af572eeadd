"""Claude Code: a JSONL log per session or subagent, with large tool results in files beside it."""

from collections.abc import Iterable
from typing import Any, TypedDict

import msgspec

from lattice.sources.adapter import Adapter, Heading, known_as
from lattice.sources.content import content_events, echoes, said, tool_result
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    Malformed,
    decode,
    decode_text,
    dig,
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

TOOL_RESULT_FILE = "tool-result"

_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
_BOOKKEEPING = {"file-history-snapshot", "queue-operation", "permission-mode", "ai-title", "custom-title"}
_SPOKEN_NOTICES = {"local_command", "away_summary"}


class _Wanted(TypedDict, total=False):
    """The members that are read. The decoder steps over the rest: `toolUseResult` is a third of a log."""

    type: Any
    subtype: Any
    timestamp: Any
    message: Any
    content: Any
    attachment: Any
    operation: Any
    origin: Any
    isMeta: Any
    isSidechain: Any
    isCompactSummary: Any
    summary: Any
    aiTitle: Any
    customTitle: Any


_decode_wanted = msgspec.json.Decoder(_Wanted).decode


def parse(record: Record) -> Parsed:
    if record.hint == TOOL_RESULT_FILE:
        return Parsed(_side_file_events(record))
    entry = require_fields(decode(record.data, _decode_wanted))
    if "type" not in entry:  # Its keys may be in another letter case.
        entry = fields(decode(record.data))
    kind = word(entry.get("type"))
    if kind in _TITLES:
        return Parsed(title=string(entry.get(_TITLES[kind])))
    return Parsed(
        _message_events(kind, entry) if kind in ("user", "assistant") else _aside_events(kind, entry)
    )


def _message_events(kind: str, entry: Fields) -> list[Event]:
    message = entry.get("message")
    content = message if isinstance(message, str) else require_fields(message, "`message`").get("content")
    if not isinstance(content, str | list | dict | None):
        raise Malformed("`message.content` is neither text nor a list of blocks")
    role = "assistant" if kind == "assistant" else _prompter(entry)
    return content_events(role, content, moment(entry.get("timestamp")))


def _prompter(entry: Fields) -> Role:
    """Who wrote a `user` record. A subagent's prompts come from its parent, not from a person."""
    if origin := word(dig(entry, "origin", "kind")):
        return "user" if origin == "human" and not entry.get("isMeta") else "system"
    injected = entry.get("isMeta") or entry.get("isCompactSummary") or entry.get("isSidechain")
    return "system" if injected else "user"


def _aside_events(kind: str, entry: Fields) -> list[Event]:
    """Prompts typed while the agent was busy, which may or may not become messages, and notices."""
    if kind == "queue-operation" and word(entry.get("operation")) == "enqueue":
        return echoes(content_events("user", entry.get("content"), moment(entry.get("timestamp"))))
    if kind == "attachment" and word(dig(entry, "attachment", "type")) == "queued_command":
        queued = fields(entry.get("attachment"))
        role: Role = "user" if word(queued.get("commandMode")) in ("prompt", "") else "system"
        return echoes(content_events(role, queued.get("prompt"), moment(entry.get("timestamp"))))
    if kind == "system" and (notice := word(entry.get("subtype"))) in _SPOKEN_NOTICES:
        role = "user" if notice == "local_command" else "system"
        return said(role, entry.get("content"), moment(entry.get("timestamp")))
    return []


def _side_file_events(record: Record) -> list[Event]:
    if record.data.startswith((b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")):
        return []
    name = (record.file or "").rpartition("/")[2].partition(".")[0]
    call = name if name.startswith("toolu_") and name.isascii() else None
    return tool_result(decode_text(record.data), call, None)


def claims(entry: Fields) -> bool:
    kind = word(entry.get("type"))
    if kind in ("user", "assistant"):
        return "message" in entry and ("uuid" in entry or "sessionId" in entry)
    return kind in _BOOKKEEPING or "leafUuid" in entry or ("parentUuid" in entry and "isSidechain" in entry)


def describe(name: str, opening: Iterable[Fields]) -> Heading:
    """A log can open with the previous session's id, so the id in its name comes first."""
    placed = (entry for entry in opening if "cwd" in entry or "message" in entry)
    first = next(placed, {})
    session, cwd = string(pick(first, "sessionId", "session_id")), string(first.get("cwd"))
    if agent := _subagent(name, first):
        identity = (*known_as(session), agent)
        return Heading(identity=identity, cwd=cwd, session=session, parent=known_as(session) or None)
    if session != name and not uuid_in(name) and any(entry.get("sessionId") == name for entry in placed):
        session = name
    session = uuid_in(name) or session
    return Heading(identity=known_as(session), cwd=cwd, session=session)


def _subagent(name: str, first: Fields) -> str | None:
    """Subagents carry their parent's session id, and some open by replaying its records."""
    if name.startswith("agent-"):
        return name.removeprefix("agent-").partition(" ")[0]
    return string(first.get("agentId")) if first.get("isSidechain") else None


ADAPTER = Adapter(parse, claims, describe)
