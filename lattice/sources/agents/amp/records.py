"""Parses Amp's messages. They are Anthropic's, except that a tool's result is a `run`."""

from typing import Any

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in, identity_of
from lattice.sources.events.content import content_events, shell_run, text_events, tool_result
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    array,
    decode,
    dig,
    fields,
    normalized,
    objects,
    parse_time,
    path_in_uri,
    pick,
    require_fields,
    string,
)
from objects_format.derived import Role
from objects_format.framing import Record

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}


def parse(record: Record) -> Parsed:
    """Returns the events of one message."""
    message = require_fields(decode(record.data))
    role = _ROLES.get(normalized(message.get("role")), "system")
    time = parse_time(
        dig(message, "meta", "sentAt") or dig(message, "usage", "timestamp") or message.get("createdAt")
    )
    content = message.get("content")
    events = [event for block in array(content) or [content] for event in _block_events(role, block, time)]
    for mentioned in objects(dig(message, "fileMentions", "files")):
        events += [] if mentioned.get("isImage") else text_events("system", mentioned.get("content"), time)
    return Parsed(events)


def _block_events(role: Role, block: Any, time: int | None) -> list[Event]:
    members = fields(block)
    if "run" in members:
        return tool_result(output_of(fields(members.get("run"))), members.get("toolUseID"), time)
    match normalized(members.get("type")):
        case "summary":
            summary = members.get("summary")
            return text_events("system", string(summary) or dig(summary, "summary"), time)
        case "manual_bash_invocation":
            return shell_run(dig(members, "args", "cmd"), output_of(fields(members.get("toolRun"))), time)
    return content_events(role, block, time)


def output_of(run: Fields) -> Any:
    """Returns what a tool gave back, or why it gave nothing."""
    result = run.get("result")
    text = string(pick(fields(result), "output", "content", "diff"))
    return text or result or dig(run, "error", "message") or pick(run, "error", "reason")


def first_tree(environment: Any) -> Fields:
    """Returns what a thread's `env` says of the folder in which it began."""
    return next(iter(objects(dig(environment, "initial", "trees"))), {})


def layout(document: Fields) -> Layout | None:
    """Recognises a thread by two of three marks: its id, numbered messages, and a revision or date."""
    thread = string(document.get("id"))
    if not thread or not isinstance(document.get("messages"), list):
        return None
    is_numbered = any(type(message.get("messageId")) is int for message in objects(document.get("messages")))
    if sum((thread.startswith("T-"), is_numbered, "v" in document or "created" in document)) < 2:
        return None
    metadata = LogMetadata(
        identity=(thread,),
        title=string(document.get("title")),
        cwd=path_in_uri(first_tree(document.get("env")).get("uri")),
        session=thread,
        parent=identity_of(string(document.get("mainThreadID"))) or None,
    )
    return Layout(("messages", EACH), metadata, extras=("env",))


ADAPTER = Adapter(parse, layout=layout, details=details_in("lattice.sources.agents.amp.details"))
