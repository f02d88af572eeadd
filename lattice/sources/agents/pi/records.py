"""Pi sessions: a header line, then entries that form a tree. Abandoned branches are read too."""

from collections.abc import Iterable
from pathlib import PureWindowsPath

from lattice.sources.adapter import Adapter, LogMetadata, details_in, identity_of
from lattice.sources.agents import generic
from lattice.sources.events.content import content_events, shell_run, text_events
from lattice.sources.events.injected import InjectedText
from lattice.sources.model import Event, Parsed, TreePlace
from lattice.sources.values import Fields, decode, normalized, parse_time, require_fields, string, uuid_in
from objects_format.framing import Record

_ATTACHED_FILES = InjectedText(tags={"file": "system"}, only_at_start=frozenset({"file"}))


def parse(record: Record) -> Parsed:
    """Returns the events or the session's name in one entry, and its place in the tree."""
    entry = require_fields(decode(record.data))
    if "role" in entry:  # Other tools put plain messages under the same header.
        return generic.parse_message(entry)
    kind = normalized(entry.get("type"))
    name = string(entry.get("name")) if kind == "session_info" else None
    # The tree forks only when the person goes back, and they can go back to any entry.
    place = TreePlace(string(entry.get("id")), string(entry.get("parentId")), starts_turn=True)
    events = _entry_events(kind, entry, parse_time(entry.get("timestamp")))
    return Parsed(events, name, is_title_by_person=True, place=place if "parentId" in entry else None)


def _entry_events(kind: str, entry: Fields, time: int | None) -> list[Event]:
    if kind == "message":
        return _message_events(require_fields(entry.get("message"), "`message`"), time)
    if kind in ("compaction", "branch_summary"):
        return text_events("system", entry.get("summary"), time)
    if kind == "label":
        return text_events("system", entry.get("label"), time)
    return content_events("system", entry.get("content"), time) if kind == "custom_message" else []


def _message_events(message: Fields, time: int | None) -> list[Event]:
    role = normalized(message.get("role"))
    time = time or parse_time(message.get("timestamp"))
    if role == "bashexecution":
        return shell_run(message.get("command"), message.get("output"), time)
    content = message.get("content") or message.get("summary")
    events = generic.turn_events(generic.ROLES.get(role, "system"), message, content, time)
    return events + text_events("system", message.get("errorMessage"), time)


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
    source = string(header.get("parentSession")) or string(header.get("branchedFrom")) or ""
    return LogMetadata(
        identity=identity_of(session),
        cwd=string(header.get("cwd")),
        session=session,
        forked_from=uuid_in(PureWindowsPath(source).name),  # That kind of path takes either slash.
    )


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    injected=_ATTACHED_FILES,
    details=details_in("lattice.sources.agents.pi.details"),
    bookkeeping=frozenset({"session", "session_info", "custom", "model_change", "thinking_level_change"}),
)
