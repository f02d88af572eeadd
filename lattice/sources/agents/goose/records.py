"""Goose's messages, from its database, an older log or an export."""

import re
from collections.abc import Iterable

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in
from lattice.sources.containers.side_records import SIDE_TYPES
from lattice.sources.events.content import content_events, text_events, tool_call, tool_result
from lattice.sources.events.injected import InjectedText
from lattice.sources.events.rendering import plain_text, readable
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    Malformed,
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

TOTALS = (
    "accumulated_input_tokens", "accumulated_output_tokens",
    "accumulated_cache_read_tokens", "accumulated_cache_write_tokens",
)  # fmt: skip

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_COUNTED_ID = r"\d{8}_\d{1,5}"
_PLACEHOLDERS = ("ACP Session", "Delegated task", "Subagent task")


def parse(record: Record) -> Parsed:
    """Returns the events of one message."""
    message = require_fields(decode(record.data))
    if "role" not in message:
        is_subagent = message.get("session_type") == "sub_agent"
        return Parsed(title=string(message.get("description")), is_subagent=is_subagent)
    if not isinstance(message.get("content"), list):
        raise Malformed("`content` is not a list of blocks")
    role = _ROLES.get(normalized(message.get("role")), "system")
    if dig(message, "metadata", "userVisible") is False:
        role = "system"
    time = parse_time(message.get("created"))
    blocks = objects(message.get("content"))
    return Parsed([event for block in blocks for event in _block_events(role, block, time)])


def _block_events(role: Role, block: Fields, time: int | None) -> list[Event]:
    match normalized(block.get("type")):
        case "toolrequest" | "frontendtoolrequest":
            call = fields(dig(block, "toolCall", "value"))
            failure = text_events("system", dig(block, "toolCall", "error"), time)
            return tool_call(call.get("name"), call.get("arguments"), block.get("id"), time) + failure
        case "toolresponse":
            return tool_result(output_of(fields(block.get("toolResult"))), block.get("id"), time)
        case "actionrequired":  # A question from an extension, or the person's answer to one.
            data = fields(block.get("data"))
            answer = readable(pick(data, "userData", "user_data"))
            return text_events("system", data.get("message"), time) + text_events("user", answer, time)
        case "text" if role == "user" and not _is_for(block, "user"):
            return content_events("system", block, time)
        case "text" | "image" | "thinking" | "reasoning":
            return content_events(role, block, time)
    return text_events("system", pick(block, "msg", "message", "text"), time)


def output_of(result: Fields) -> str:
    """Returns a result as the model saw it. A second copy may be there for the person."""
    value = result.get("value")
    blocks = objects(value) or objects(dig(value, "content"))
    seen = [block for block in blocks if _is_for(block, "assistant")] or blocks
    texts = [dig(block, "resource", "text") or block for block in seen]
    return plain_text(texts or result.get("error") or dig(value, "structuredContent"))


def _is_for(block: Fields, reader: str) -> bool:
    audience = array(dig(block, "annotations", "audience"))
    return not audience or reader in audience


def _is_header(entry: Fields) -> bool:
    has_more = "working_dir" in entry or "total_tokens" in entry  # The earliest have no folder.
    return "description" in entry and "message_count" in entry and has_more


def claims(entry: Fields) -> bool:
    """Says whether a line is a log's header, or a message with exactly Goose's members."""
    is_message = entry.keys() - {"id", "metadata"} == {"role", "created", "content"}
    return _is_header(entry) or (is_message and isinstance(entry.get("content"), list))


def read_metadata(session: Fields) -> LogMetadata:
    """Reads a session's id, title and folder."""
    name = string(session.get("id"))
    cwd = string(session.get("working_dir"))
    titles = (string(session.get(key)) for key in ("name", "description"))
    identity: tuple[str, ...] = ()
    if name and re.fullmatch(_COUNTED_ID, name):  # Every machine counts each day's sessions from 1.
        identity = (name, str(parse_time(session.get("created_at"))))
    elif name:  # A log's name, which the database keeps when it imports the log.
        identity = (name, cwd or "")
    title = next((title for title in titles if title and title not in _PLACEHOLDERS), None)
    return LogMetadata(identity=identity, title=title, cwd=cwd, session=name)


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Reads the header. A log's name is its session's id."""
    header = next(filter(_is_header, first_lines), {})
    return read_metadata(fields({**header, "id": name}))


def layout(document: Fields) -> Layout | None:
    """Recognises the output of `goose session export --format json`."""
    is_export = "working_dir" in document and isinstance(document.get("conversation"), list)
    return Layout(("conversation", EACH), read_metadata(document)) if is_export else None


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    layout,
    injected=InjectedText(tags={"info-msg": "system", "turn-context": "system"}),
    details=details_in("lattice.sources.agents.goose.details"),
    bookkeeping=SIDE_TYPES,
)
