"""Droid's entries: a header, then Anthropic's messages in envelopes."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lattice.sources.adapter import Adapter, LogMetadata, details_in, identity_of
from lattice.sources.containers.side_records import totals_piece
from lattice.sources.events.content import content_events, text_events
from lattice.sources.events.injected import InjectedText
from lattice.sources.model import Event, Log, Parsed, TreePlace
from lattice.sources.values import (
    Fields,
    decode,
    decode_object,
    fields,
    normalized,
    parse_time,
    pick,
    require_fields,
    string,
)
from lattice.text.titles import name_or_none
from objects_format.derived import Role
from objects_format.framing import Record

if TYPE_CHECKING:
    from lattice.sources.containers.folder import Folder

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "tool": "tool"}
_ATTACHED_FILE = r"Contents of [^\n]+ \(lines [^\n]*\):"
_QUESTION = r"(?m)^\d+\. \[question\] "
_PLACEHOLDERS = ("Start new chat", "Start new session")


def parse(record: Record) -> Parsed:
    """Returns the events in one entry, and its place in the tree."""
    entry = require_fields(decode(record.data))
    kind = normalized(entry.get("type"))
    time = parse_time(entry.get("timestamp"))
    if kind == "compaction_state":
        return Parsed(text_events("system", pick(entry, "summaryText", "summary"), time))
    if kind != "message":
        return Parsed(is_subagent=bool(entry.get("callingSessionId")))
    events = _message_events(require_fields(entry.get("message"), "`message`"), time)
    # Some versions leave `parentId` out, so a message without one need not be a new beginning.
    parent = string(entry.get("parentId"))
    place = TreePlace(id=string(entry.get("id")), parent_id=parent) if parent else None
    return Parsed(events, place=place)


def _message_events(message: Fields, time: int | None) -> list[Event]:
    role = _ROLES.get(normalized(message.get("role")), "system")
    if role == "user" and message.get("visibility") in ("llm_only", "user_only"):
        role = "system"
    events = []
    for event in content_events(role, message.get("content"), time):
        is_attached = event.role == "user" and re.match(_ATTACHED_FILE, event.text)
        events += [replace(event, role="system")] if is_attached else [event, *_answers(event)]
    return events


def _answers(result: Event) -> list[Event]:
    """Returns what the person answered, if this is the result of `AskUser`."""
    if result.kind != "tool_result" or not re.match(_QUESTION, result.text):
        return []
    answers = (pair.partition("\n[answer] ")[2].strip() for pair in re.split(_QUESTION, result.text))
    return text_events("user", "\n".join(filter(None, answers)), result.time)


def claims(entry: Fields) -> bool:
    """Says whether a line is a session's header. Its messages alone could be Pi's."""
    is_start = normalized(entry.get("type")) == "session_start" and "id" in entry
    return is_start and any(key in entry for key in ("title", "sessionTitle", "owner"))


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Reads the session's id, title, folder and parent from its header."""
    header = next(filter(claims, first_lines), {})
    session = string(header.get("id"))
    titles = (name_or_none(string(header.get(key))) for key in ("sessionTitle", "title"))
    return LogMetadata(
        identity=identity_of(session),
        title=next((title for title in titles if title and title not in _PLACEHOLDERS), None),
        cwd=string(header.get("cwd")),
        session=session,
        parent=identity_of(string(header.get("callingSessionId"))) or None,
    )


def with_usage(log: Log, settings_file: str, folder: "Folder") -> Log:
    """Adds the model and the token counts from the session's settings, and nothing else of them."""
    settings = decode_object(folder.read(settings_file))
    if "tokenUsage" not in settings:
        return log
    totals = totals_piece(fields(settings.get("tokenUsage")), model=settings.get("model"))
    return replace(log, sidecars=[totals])


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    injected=InjectedText(
        tags={"system-notification": "system"},
        prefixes=("Request interrupted by user", "Request cancelled by user"),
    ),
    details=details_in("lattice.sources.agents.droid.details"),
    bookkeeping=frozenset({"session_start", "session_end", "todo_state", "agent_turn_outcome"}),
)
