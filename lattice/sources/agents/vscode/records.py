"""Parses VS Code's chats: a JSON document, a JSONL log of changes to one, or a transcript of events."""

from collections.abc import Iterable

from msgspec.structs import replace

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in, identity_of
from lattice.sources.agents.copilot import records as copilot
from lattice.sources.agents.vscode.requests import request_events
from lattice.sources.model import Parsed, TreePlace
from lattice.sources.values import (
    Fields,
    array,
    decode,
    dig,
    fields,
    objects,
    require_fields,
    string,
    uuid_in,
)
from objects_format.framing import Record

_WHOLE_CHAT = 0


def parse(record: Record) -> Parsed:
    """Returns the events or the title in one request or line."""
    entry = require_fields(decode(record.data))
    if "type" in entry:  # A transcript's events are Copilot CLI's.
        return copilot.parse_event(entry)
    chat = changed_part(entry)
    events = [event for request in objects(chat.get("requests")) for event in request_events(request)]
    return Parsed(events, string(chat.get("customTitle")), place=_place(entry, chat))


def _place(entry: Fields, chat: Fields) -> TreePlace:
    """Counts the requests that a line adds. After an edited prompt, it first cuts them to the length `i`."""
    if array(entry.get("k")) not in ([], ["requests"]):
        return TreePlace(turn_count=0)
    length = entry.get("i")
    kept = length if type(length) is int and 0 <= length < 2**32 else None
    return TreePlace(keeps_turns=kept, turn_count=len(array(chat.get("requests"))))


def changed_part(entry: Fields) -> Fields:
    """Returns a chat that holds only what this record adds. A line sets or extends the path `k` with `v`."""
    if "kind" not in entry:
        return {"requests": [entry]}
    value = entry.get("v")
    match array(entry.get("k")):
        case []:
            return fields(value)
        case [str(member)]:
            return {member: value}
        case ["requests", _]:
            return {"requests": [value]}
        case ["requests", _, str(member)]:
            return {"requests": [{member: value}]}
        case ["requests", _, "response", _]:
            return {"requests": [{"response": [value]}]}
        case ["requests", _, "message", "text"]:
            return {"requests": [{"message": value}]}
    return {}


def claims(entry: Fields) -> bool:
    """Says whether a line is part of a chat's log, or the header of a transcript."""
    if entry.get("kind") == _WHOLE_CHAT:
        return "requests" in fields(entry.get("v"))
    if type(entry.get("kind")) is int:
        return array(entry.get("k"))[:1] == ["requests"]
    return copilot.claims(entry) and "vscodeVersion" in fields(entry.get("data"))


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Reads the chat's id. A transcript has its chat's id but less of its content, so it is kept apart."""
    first = next(filter(claims, first_lines), {})
    if "type" in first:
        metadata = copilot.describe(name, first_lines)
        return replace(metadata, identity=metadata.identity and (*metadata.identity, "transcript"))
    if not any(changed_part(line).get("requests") for line in first_lines):
        return LogMetadata()
    session = string(dig(first, "v", "sessionId")) or uuid_in(name)
    return LogMetadata(identity=identity_of(session), session=session)


def layout(document: Fields) -> Layout | None:
    """Recognises a chat in one document. An exported one has no id, so its first request's stands in."""
    requests = objects(document.get("requests"))
    if not requests or not ("responderUsername" in document or "requestId" in requests[0]):
        return None
    if not any("message" in request and "response" in request for request in requests):
        return None
    session = string(document.get("sessionId"))
    metadata = LogMetadata(
        identity=identity_of(session or string(requests[0].get("requestId"))),
        title=string(document.get("customTitle")) or string(document.get("computedTitle")),
        session=session,
    )
    return Layout(("requests", EACH), metadata)


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    layout,
    details=details_in("lattice.sources.agents.vscode.details"),
    bookkeeping=copilot.ADAPTER.bookkeeping,
)
