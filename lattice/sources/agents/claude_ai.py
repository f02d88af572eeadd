"""claude.ai's data export: conversations with their `chat_messages`."""

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, identity_of
from lattice.sources.events.content import content_events, text_events, tool_result
from lattice.sources.model import Parsed
from lattice.sources.values import (
    Fields,
    decode,
    normalized,
    objects,
    parse_time,
    pick,
    require_fields,
    string,
)
from objects_format.derived import Role
from objects_format.framing import Record

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}


def parse(record: Record) -> Parsed:
    """Returns a message's events, with the text of each attachment as a tool result."""
    message = require_fields(decode(record.data), "the message")
    role = _ROLES.get(normalized(message.get("sender")), "system")
    time = parse_time(message.get("created_at"))
    events = content_events(role, message.get("content"), time) or text_events(
        role, message.get("text"), time
    )
    for upload in objects(message.get("attachments")):
        events += tool_result(upload.get("extracted_content"), None, time, "attachment")
    return Parsed(events)


def layout(document: Fields) -> Layout | None:
    """Recognises a conversation by its `chat_messages`."""
    if not isinstance(document.get("chat_messages"), list):
        return None
    name = string(pick(document, "uuid", "conversation_id"))
    metadata = LogMetadata(identity=identity_of(name), title=string(document.get("name")))
    return Layout(("chat_messages", EACH), metadata)


ADAPTER = Adapter(parse, layout=layout)
