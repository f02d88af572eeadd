"""Qwen Code's entries: Claude Code's envelope around Gemini's messages."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from lattice.sources.adapter import Adapter, LogMetadata, details_in, identity_of
from lattice.sources.events.content import content_events, echoes, text_events
from lattice.sources.model import Event, Parsed, TreePlace
from lattice.sources.values import (
    Fields,
    decode,
    dig,
    fields,
    normalized,
    objects,
    parse_time,
    require_fields,
    string,
)
from objects_format.framing import Record

_TYPED_SUBTYPES = ("", "mid_turn_user_message", "realtime_message")
# The part that holds a hook's output, and the one after which mentioned files follow.
_ATTACHMENTS = ("<qwen:", "--- Content from referenced files ---")
_ANSWERS = "User has provided the following answers:"
_QUESTION_LABEL = r"(?m)^\*\*[^\n]*?\*\*: "


def parse(record: Record) -> Parsed:
    """Returns the events or the title in one entry, and its place in the tree."""
    entry = require_fields(decode(record.data))
    kind = normalized(entry.get("type"))
    subtype = normalized(entry.get("subtype"))
    time = parse_time(entry.get("timestamp"))
    payload = fields(entry.get("systemPayload"))
    place = TreePlace(
        id=string(entry.get("uuid")),
        parent_id=string(entry.get("parentUuid")),
        # Messages fork only at a rewind. Other system entries may hang anywhere in the tree.
        starts_turn=kind != "system" or subtype == "rewind",
    )
    if kind != "system":
        return Parsed(_message_events(kind, entry, time), place=place)
    return Parsed(
        _notice_events(subtype, payload, time),
        title=string(payload.get("customTitle")),
        is_title_by_person=subtype == "custom_title" and payload.get("titleSource") != "auto",
        place=place,
    )


def _message_events(kind: str, entry: Fields, time: int | None) -> list[Event]:
    parts = objects(dig(entry, "message", "parts"))
    if kind == "assistant":
        return content_events("assistant", parts, time)
    if kind == "tool_result":
        results = content_events("tool", parts, time)
        return results + [answer for result in results for answer in _answers(result)]
    if entry.get("isSidechain"):
        return [replace(event, is_task=True) for event in content_events("system", parts, time)]
    if kind == "user" and _is_typed(entry):
        return _prompt_events(parts, string(dig(entry, "systemPayload", "displayText")), time)
    return content_events("system", parts, time)


def _is_typed(entry: Fields) -> bool:
    """Says whether a `user` entry is a person's, and not a notification, a timer's or a goal's."""
    by_person = normalized(entry.get("provenance")) in ("", "real_user")
    return by_person and normalized(entry.get("subtype")) in _TYPED_SUBTYPES


def _prompt_events(parts: list[Fields], typed: str | None, time: int | None) -> list[Event]:
    """Sets what was typed apart from what Qwen Code added. Older versions do not record `typed`."""
    texts = [string(part.get("text")) or "" for part in parts]
    if typed:
        added = [part for part, text in zip(parts, texts, strict=True) if text.strip() != typed.strip()]
        return text_events("user", typed, time) + content_events("system", added, time)
    end = next((n for n, text in enumerate(texts) if text.lstrip().startswith(_ATTACHMENTS)), len(parts))
    return content_events("user", parts[:end], time) + content_events("system", parts[end:], time)


def _answers(result: Event) -> list[Event]:
    """Returns what the person answered, if this is the result of a question."""
    if result.tool != "ask_user_question" or not result.text.startswith(_ANSWERS):
        return []
    answers = re.split(_QUESTION_LABEL, result.text)[1:]
    return text_events("user", "\n".join(answer.strip() for answer in answers), result.time)


def _notice_events(subtype: str, payload: Fields, time: int | None) -> list[Event]:
    if subtype == "slash_command" and payload.get("phase") == "invocation":
        return echoes(text_events("user", payload.get("rawCommand"), time))
    if subtype == "slash_command":
        return _texts(payload.get("outputHistoryItems"), time)
    if subtype == "agent_launch_prompt":
        return echoes(text_events("system", payload.get("displayText"), time))
    if subtype == "chat_compression":  # The summary comes first. What follows it repeats the log.
        return _texts(next(iter(objects(payload.get("compressedHistory"))), {}).get("parts"), time)
    return []


def _texts(items: Any, time: int | None) -> list[Event]:
    return [event for item in objects(items) for event in text_events("system", item.get("text"), time)]


def claims(entry: Fields) -> bool:
    """Says whether a line has the envelope, with `parts` or a `systemPayload` in it."""
    if "uuid" not in entry or "sessionId" not in entry:
        return False
    return "parts" in fields(entry.get("message")) or "systemPayload" in entry


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Reads the session and its folder. A subagent's entries have their parent's session id."""
    first = next(filter(claims, first_lines), {})
    session = string(first.get("sessionId"))
    cwd = string(first.get("cwd"))
    if first.get("isSidechain") and session:
        agent = string(first.get("agentId")) or name
        return LogMetadata(identity=(session, agent), cwd=cwd, session=session, parent=(session,))
    parent = identity_of(string(dig(first, "systemPayload", "parentSessionId")))
    return LogMetadata(identity=identity_of(session), cwd=cwd, session=session, parent=parent or None)


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    details=details_in("lattice.sources.agents.qwen.details"),
    bookkeeping=frozenset({"system"}),
)
