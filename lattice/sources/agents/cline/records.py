"""Parses Cline's records: the messages that it sends to the model, and the entries of its display log."""

import re

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in, identity_of
from lattice.sources.agents.cline.prompts import prompt_events
from lattice.sources.agents.cline.replies import reply_events
from lattice.sources.events.content import (
    content_events,
    text_events,
    thinking_events,
    tool_call,
    tool_result,
)
from lattice.sources.events.rendering import readable
from lattice.sources.events.responses import item_events
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    decode,
    embedded,
    fields,
    normalized,
    objects,
    parse_time,
    pick,
    require_fields,
    string,
)
from objects_format.framing import Record

_ROO_TIME = re.compile(rb"Current time in ISO 8601 UTC format: ([\dT:.-]+Z)")
_SPOKEN = ("text", "completion_result", "followup", "plan_mode_respond")
_CALLS = ("tool", "command", "use_mcp_server", "browser_action", "browser_action_launch")
_RESULTS = ("command_output", "mcp_server_response", "browser_action_result", "subtask_result")
_SILENT = (
    "api_req_started",
    "api_req_finished",
    "checkpoint_saved",
    "checkpoint_created",
    "deleted_api_reqs",
)


def parse(record: Record) -> Parsed:
    """Returns the events of one message or entry. The hint is the time of a message that has none."""
    message = require_fields(decode(record.data))
    stated = _ROO_TIME.search(record.data)
    time = parse_time(message.get("ts") or record.hint or (stated and stated[1].decode()))
    role = normalized(message.get("role"))
    if _is_displayed(message):
        return Parsed(_displayed_events(message, index_of(record), time))
    if not role:
        return Parsed(item_events(message, time))
    if _is_injected(message) or role not in ("user", "assistant"):
        return Parsed(content_events("system", message.get("content"), time))
    read = prompt_events if role == "user" else reply_events
    return Parsed(read(message, index_of(record), time))


def index_of(record: Record) -> int:
    """Returns a record's place in its list, or -1 if it has none."""
    last = (record.pointer or "").rpartition("/")[2]
    return int(last) if last.isdecimal() else -1


def _is_injected(message: Fields) -> bool:
    """Says whether a message is marked as a summary, a reminder or a notice."""
    metadata = fields(message.get("metadata"))
    if any(block.get("type") == "tool_result" for block in objects(message.get("content"))):
        return False
    is_notice = (
        metadata.get("displayRole") in ("system", "status", "error") or metadata.get("userRunSpan") == 0
    )
    is_summary = normalized(metadata.get("kind")).startswith("compaction")
    return is_notice or is_summary or bool(pick(message, "isSummary", "isTruncationMarker"))


def _is_displayed(entry: Fields) -> bool:
    return normalized(entry.get("type")) in ("say", "ask") and "ts" in entry


def _displayed_events(entry: Fields, index: int, time: int | None) -> list[Event]:
    """Returns the events of an entry in the display log. Its first entry is the prompt."""
    kind, text = normalized(pick(entry, "say", "ask")), entry.get("text")
    members = fields(embedded(text))
    if kind in ("task", "user_feedback") or (kind == "text" and index == 0):
        return text_events("user", text, time)
    if kind in _SPOKEN:
        return text_events("assistant", string(pick(members, "question", "response")) or text, time)
    if kind == "reasoning":
        return thinking_events(text or entry.get("reasoning"), time)
    if kind in _CALLS:
        arguments = {key: value for key, value in members.items() if key != "tool"}
        return tool_call(members.get("tool", kind), arguments or text, None, time)
    if kind in _RESULTS:
        return tool_result(text, None, time)
    return [] if kind in _SILENT else text_events("system", readable(members or text), time)


def claims(entry: Fields) -> bool:
    """Says whether an entry opens a task's log, which is how one is known that was renamed or piped in."""
    if _is_displayed(entry):
        return "say" in entry
    text = _opening(entry)
    return text.startswith(("<task>", "<user_message>")) and "<environment_details>" in text


def _opening(message: Fields) -> str:
    """Returns the text of a message in the user's role, for detection, which must not raise."""
    content = message.get("content") if message.get("role") == "user" else ""
    return string(content) or "\n".join(string(block.get("text")) or "" for block in objects(content))


def layout(document: Fields) -> Layout | None:
    """Recognises a session of the CLI."""
    session = string(document.get("sessionId"))
    messages = objects(document.get("messages"))
    if not session or not messages:
        return None
    is_wrapped = _opening(messages[0]).startswith("<user_input ")
    if not is_wrapped and not all(key in document for key in ("version", "agent", "updated_at")):
        return None
    origin = fields(document.get("origin"))
    parent = identity_of(string(origin.get("parentThreadId"))) if origin.get("subagent") else ()
    return Layout(
        ("messages", EACH), LogMetadata(identity=(session,), session=session, parent=parent or None)
    )


ADAPTER = Adapter(
    parse,
    claims,
    layout=layout,
    details=details_in("lattice.sources.agents.cline.details"),
    bookkeeping=frozenset({"say", "ask", "reasoning"}),
)
