"""OpenCode: sessions of messages made of parts, in a database, a file tree or an export."""

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, known_as
from lattice.sources.content import said, shell_run, thought, tool_call, tool_result
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    decode,
    dig,
    fields,
    moment,
    objects,
    pick,
    require_fields,
    string,
    word,
)
from objects_format.derived import Role
from objects_format.framing import Record

# Begins the hint of a whole message whose type its row keeps in another column.
MESSAGE_HINT = "message "

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}


def part_hint(message: Fields) -> str:
    """A part stored apart from its message knows neither who said it nor when: `user 1785878628789`."""
    return f"{_role(message)} {_created(message) or ''}".strip()


def parse(record: Record) -> Parsed:
    entry = require_fields(decode(record.data))
    if record.hint and record.hint.startswith(MESSAGE_HINT):
        entry = {"type": record.hint.removeprefix(MESSAGE_HINT), **entry}
    elif record.hint:
        role, _, time = record.hint.partition(" ")
        return Parsed(_part_events(_ROLES.get(role, "system"), entry, moment(time)))
    message, parts = fields(entry.get("info")) or entry, objects(pick(entry, "parts", "content"))
    return Parsed(_message_events(message, parts))


def _role(message: Fields) -> Role:
    return _ROLES.get(word(pick(message, "role", "type")), "system")


def _created(message: Fields) -> int | None:
    return moment(dig(message, "time", "created"))


def _message_events(message: Fields, parts: list[Fields]) -> list[Event]:
    role, time = _role(message), _created(message)
    if word(message.get("type")) == "shell":
        return shell_run(message.get("command"), message.get("output"), time)
    events = said(role, pick(message, "text", "summary"), time)
    return events + [event for part in parts for event in _part_events(role, part, time)]


def _part_events(role: Role, part: Fields, time: int | None) -> list[Event]:
    kind = word(part.get("type"))
    if kind == "text":
        return said("system" if part.get("synthetic") else role, part.get("text"), time)
    if kind == "reasoning":
        return thought(part.get("text"), time)
    if kind == "subtask":
        return said(role, part.get("prompt"), time)
    if kind != "tool":
        return []
    name, call, state = pick(part, "tool", "name"), pick(part, "callID", "id"), fields(part.get("state"))
    output = pick(state, "output", "error", "content")
    return tool_call(name, state.get("input"), call, time) + tool_result(output, call, time, name)


def heading(session: Fields) -> LogMetadata:
    name = string(session.get("id"))
    return LogMetadata(
        identity=known_as(name),
        title=string(session.get("title")),
        cwd=string(session.get("directory") or dig(session, "location", "directory")),
        session=name,
        parent=known_as(string(pick(session, "parentID", "parent_id"))) or None,
    )


def layout(document: Fields) -> Layout | None:
    session = fields(document.get("info"))
    is_export = word(session.get("id")).startswith("ses_") and "messages" in document
    return Layout(("messages", EACH), heading(session)) if is_export else None


ADAPTER = Adapter(parse, layout=layout)
