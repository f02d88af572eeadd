"""Pi sessions: a header line, then entries that form a tree. Abandoned branches are read too."""

from collections.abc import Iterable

from lattice.sources.adapter import Adapter, LogMetadata, known_as
from lattice.sources.agents import generic
from lattice.sources.content import content_events, said, shell_run
from lattice.sources.model import Event, Parsed
from lattice.sources.values import Fields, decode, moment, require_fields, string, uuid_in, word
from objects_format.framing import Record


def parse(record: Record) -> Parsed:
    entry = require_fields(decode(record.data))
    kind, time = word(entry.get("type")), moment(entry.get("timestamp"))
    if "role" in entry:  # Other tools put plain messages under the same header.
        return generic.parse_message(entry)
    if kind == "message":
        return Parsed(_message_events(require_fields(entry.get("message"), "`message`"), time))
    if kind in ("compaction", "branch_summary"):
        return Parsed(said("system", entry.get("summary"), time))
    if kind == "custom_message":
        return Parsed(content_events("system", entry.get("content"), time))
    return Parsed(title=string(entry.get("name")) if kind == "session_info" else None)


def _message_events(message: Fields, time: int | None) -> list[Event]:
    role, time = word(message.get("role")), time or moment(message.get("timestamp"))
    if role == "bashexecution":
        return shell_run(message.get("command"), message.get("output"), time)
    content = message.get("content") or message.get("summary")
    return generic.turn_events(generic.ROLES.get(role, "system"), message, content, time)


def _is_header(entry: Fields) -> bool:
    return word(entry.get("type")) == "session" and "id" in entry and "cwd" in entry


def claims(entry: Fields) -> bool:
    is_entry = word(entry.get("type")) == "message" and "parentId" in entry and "message" in entry
    return is_entry or _is_header(entry)


def describe(name: str, opening: Iterable[Fields]) -> LogMetadata:
    first = next(filter(claims, opening), {})
    header = first if _is_header(first) else {}
    session = string(header.get("id")) or uuid_in(name)
    return LogMetadata(identity=known_as(session), cwd=string(header.get("cwd")), session=session)


ADAPTER = Adapter(parse, claims, describe)
