"""Parses OpenCode's messages and their parts, from its database, its tree of files or an export."""

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in, identity_of
from lattice.sources.agents.opencode.notes import MODEL_HINT, UNDONE_FROM, UNDONE_TO
from lattice.sources.containers.side_records import SIDE_TYPES
from lattice.sources.events.content import shell_run, text_events, thinking_events, tool_call, tool_result
from lattice.sources.events.injected import InjectedText
from lattice.sources.model import Event, Parsed, TreePlace
from lattice.sources.values import (
    Fields,
    array,
    decode,
    dig,
    fields,
    normalized,
    objects,
    parse_time,
    pick,
    require_fields,
    string,
)
from objects_format.derived import Role
from objects_format.framing import Record

# Begins the hint of a whole message whose type its row keeps in another column.
MESSAGE_HINT = "message "

_NOTES = {UNDONE_FROM: TreePlace(id=UNDONE_FROM), UNDONE_TO: TreePlace(rewinds_to=UNDONE_FROM)}
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}


def part_hint(message: Fields) -> str:
    """Returns a message's role and time, as in `user 1785878628789`, for the parts stored apart from it."""
    return f"{_role(message)} {_created(message) or ''}".strip()


def parse(record: Record) -> Parsed:
    """Returns the events of a whole message, or of one part whose hint gives its role and time."""
    entry = require_fields(decode(record.data))
    hint = (record.hint or "").partition(MODEL_HINT)[0]
    if hint.startswith(MESSAGE_HINT):
        entry = {"type": hint.removeprefix(MESSAGE_HINT), **entry}
    elif hint:
        role, _, time = hint.partition(" ")
        return Parsed(_part_events(_ROLES.get(role, "system"), entry, parse_time(time)))
    message = fields(entry.get("info")) or entry
    parts = objects(pick(entry, "parts", "content"))
    return Parsed(_message_events(message, parts), place=_NOTES.get(normalized(entry.get("type"))))


def _role(message: Fields) -> Role:
    if message.get("summary") is True:  # A compaction's summary, which the model wrote for itself.
        return "system"
    return _ROLES.get(normalized(pick(message, "role", "type")), "system")


def _created(message: Fields) -> int | None:
    return parse_time(dig(message, "time", "created"))


def _message_events(message: Fields, parts: list[Fields]) -> list[Event]:
    role = _role(message)
    time = _created(message)
    if normalized(message.get("type")) == "shell":
        return shell_run(message.get("command"), message.get("output"), time)
    events = text_events(role, pick(message, "text", "summary"), time)
    return events + [event for part in parts for event in _part_events(role, part, time)]


def _part_events(role: Role, part: Fields, time: int | None) -> list[Event]:
    kind = normalized(part.get("type"))
    if kind == "text":
        is_injected = part.get("synthetic") or part.get("ignored")  # The latter is a plugin's notice.
        return text_events("system" if is_injected else role, part.get("text"), time)
    if kind == "reasoning":
        return thinking_events(part.get("text"), time)
    if kind == "subtask":
        return text_events("system", part.get("prompt"), time)  # What a slash command expanded to.
    if kind != "tool":
        return []
    name = pick(part, "tool", "name")
    call = pick(part, "callID", "id")
    state = fields(part.get("state"))
    output = pick(state, "output", "error", "content")
    events = tool_call(name, state.get("input"), call, time) + tool_result(output, call, time, name)
    return events + _answers(state, time) if name == "question" else events


def _answers(state: Fields, time: int | None) -> list[Event]:
    """Returns what the person answered: for each question, a list of choices or of their own words."""
    answers = array(dig(state, "metadata", "answers") or dig(state, "structured", "answers"))
    lines = (", ".join(filter(None, map(string, array(answer)))) for answer in answers)
    return text_events("user", "\n".join(filter(None, lines)), time)


def read_metadata(session: Fields) -> LogMetadata:
    """Reads a session's id, title, folder and parent."""
    name = string(session.get("id"))
    return LogMetadata(
        identity=identity_of(name),
        title=string(session.get("title")),
        cwd=string(session.get("directory") or dig(session, "location", "directory")),
        session=name,
        parent=identity_of(string(pick(session, "parentID", "parent_id"))) or None,
    )


def layout(document: Fields) -> Layout | None:
    """Recognises the output of `opencode export`."""
    session = fields(document.get("info"))
    is_export = normalized(session.get("id")).startswith("ses_") and "messages" in document
    return Layout(("messages", EACH), read_metadata(session)) if is_export else None


ADAPTER = Adapter(
    parse,
    layout=layout,
    injected=InjectedText(tags={"environment_details": "system"}),
    details=details_in("lattice.sources.agents.opencode.details"),
    bookkeeping=SIDE_TYPES | {"step-start", "step-finish", "snapshot", "patch", "file", "agent", "retry"},
)
