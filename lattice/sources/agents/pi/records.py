"""Pi sessions: a header line, then entries that form a tree. Abandoned branches are read too."""

from collections.abc import Iterable

from lattice.sources.adapter import Adapter, LogMetadata, details_in, identity_of
from lattice.sources.agents import generic
from lattice.sources.events.content import content_events, shell_run, text_events
from lattice.sources.model import Event, Parsed
from lattice.sources.values import Fields, decode, normalized, parse_time, require_fields, string, uuid_in
from objects_format.framing import Record


def parse(record: Record) -> Parsed:
    """Returns the events or the session's name in one entry."""
    entry = require_fields(decode(record.data))
    kind = normalized(entry.get("type"))
    time = parse_time(entry.get("timestamp"))
    if "role" in entry:  # Other tools put plain messages under the same header.
        return generic.parse_message(entry)
    if kind == "message":
        return Parsed(_message_events(require_fields(entry.get("message"), "`message`"), time))
    if kind in ("compaction", "branch_summary"):
        return Parsed(text_events("system", entry.get("summary"), time))
    if kind == "custom_message":
        return Parsed(content_events("system", entry.get("content"), time))
    return Parsed(title=string(entry.get("name")) if kind == "session_info" else None)


def _message_events(message: Fields, time: int | None) -> list[Event]:
    role = normalized(message.get("role"))
    time = time or parse_time(message.get("timestamp"))
    if role == "bashexecution":
        return shell_run(message.get("command"), message.get("output"), time)
    content = message.get("content") or message.get("summary")
    return generic.turn_events(generic.ROLES.get(role, "system"), message, content, time)


def _is_header(entry: Fields) -> bool:
    return normalized(entry.get("type")) == "session" and "id" in entry and "cwd" in entry


def claims(entry: Fields) -> bool:
    """Says whether a line is a session's header, or a message with a parent."""
    is_entry = normalized(entry.get("type")) == "message" and "parentId" in entry and "message" in entry
    return is_entry or _is_header(entry)


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Reads the session's id and folder from its header."""
    first = next(filter(claims, first_lines), {})
    header = first if _is_header(first) else {}
    session = string(header.get("id")) or uuid_in(name)
    return LogMetadata(identity=identity_of(session), cwd=string(header.get("cwd")), session=session)


ADAPTER = Adapter(parse, claims, describe, details=details_in("lattice.sources.agents.pi.details"))
