"""Gemini CLI: one JSON document per session, or a JSONL log of updates to it."""

from collections.abc import Iterable

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in, identity_of
from lattice.sources.agents.gemini.speakers import INJECTED, answer_events, prompt_events
from lattice.sources.events.content import content_events, echoes, thinking_events, tool_call
from lattice.sources.model import Event, Parsed, TreePlace
from lattice.sources.values import (
    Fields,
    decode,
    fields,
    normalized,
    objects,
    parse_time,
    require_fields,
    string,
)
from objects_format.derived import Role
from objects_format.framing import Record

_ROLES: dict[str, Role] = {
    "user": "user", "gemini": "assistant", "info": "system", "warning": "system", "error": "system",
}  # fmt: skip


def parse(record: Record) -> Parsed:
    """Returns the events of one message, or of the messages that a header or a `$set` update repeats."""
    entry = require_fields(decode(record.data))
    if "$set" in entry or _is_header(entry):
        session = fields(entry.get("$set")) or entry
        events = [event for message in objects(session.get("messages")) for event in _events(message)]
        is_subagent = True if entry.get("kind") == "subagent" else None
        return Parsed(echoes(events), string(session.get("summary")), is_subagent=is_subagent)
    place = TreePlace(string(entry.get("id")), rewinds_to=string(entry.get("$rewindTo")))
    return Parsed(_events(entry, rewritten=record.pointer is None and "toolCalls" in entry), place=place)


def _events(message: Fields, rewritten: bool = False) -> list[Event]:
    """Returns one message's events, with repeats marked as echoes.

    The log writes a reply again once its calls are known, and their results again as the user's.
    """
    role = _ROLES.get(normalized(message.get("type")))
    time = parse_time(message.get("timestamp"))
    if role is None:
        return []
    events = [event for idea in objects(message.get("thoughts")) for event in _thought(idea, time)]
    if role == "user":
        events += prompt_events(message, time)
    else:
        events += content_events(role, message.get("content"), time)
    if rewritten or any(event.kind == "tool_result" for event in events):
        events = echoes(events)
    for call in objects(message.get("toolCalls")):
        when = parse_time(call.get("timestamp")) or time
        events += tool_call(call.get("name"), call.get("args"), call.get("id"), when)
        for result in content_events("tool", call.get("result") or string(call.get("resultDisplay")), when):
            events += [result, *answer_events(result)]
    return events


def _thought(idea: Fields, time: int | None) -> list[Event]:
    return thinking_events(
        [idea.get("subject"), idea.get("description")], parse_time(idea.get("timestamp")) or time
    )


def _is_header(entry: Fields) -> bool:
    return "sessionId" in entry and "projectHash" in entry


def claims(entry: Fields) -> bool:
    """Says whether a line is a session's header, an update or a message."""
    if _is_header(entry):
        return "messages" not in entry
    update = fields(entry.get("$set"))
    kind = normalized(entry.get("type"))
    if kind == "user":  # Met first only when the header is damaged. Google's parts have no `type`.
        return "id" in entry and any("type" not in part for part in objects(entry.get("content")))
    return kind == "gemini" or "lastUpdated" in update or "messages" in update


def _read_metadata(header: Fields) -> LogMetadata:
    session = string(header.get("sessionId"))
    return LogMetadata(
        identity=identity_of(session),
        title=string(header.get("summary")),
        session=session,
        project_hash=string(header.get("projectHash")),
    )


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Reads the session's metadata from its header line."""
    return _read_metadata(next(filter(claims, first_lines), {}))


def layout(document: Fields) -> Layout | None:
    """Recognises a whole session in one document."""
    is_session = _is_header(document) and "messages" in document
    return Layout(("messages", EACH), _read_metadata(document)) if is_session else None


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    layout,
    injected=INJECTED,
    details=details_in("lattice.sources.agents.gemini.details"),
)
