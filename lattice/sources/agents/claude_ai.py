"""claude.ai's data export: conversations with their `chat_messages`."""

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, known_as
from lattice.sources.content import content_events, said, tool_result
from lattice.sources.model import Parsed
from lattice.sources.values import Fields, decode, moment, objects, pick, require_fields, string, word
from objects_format.derived import Role
from objects_format.framing import Record

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}


def parse(record: Record) -> Parsed:
    message = require_fields(decode(record.data), "the message")
    role, time = _ROLES.get(word(message.get("sender")), "system"), moment(message.get("created_at"))
    events = content_events(role, message.get("content"), time) or said(role, message.get("text"), time)
    for upload in objects(message.get("attachments")):
        events += tool_result(upload.get("extracted_content"), None, time, "attachment")
    return Parsed(events)


def layout(document: Fields) -> Layout | None:
    if not isinstance(document.get("chat_messages"), list):
        return None
    name = string(pick(document, "uuid", "conversation_id"))
    heading = LogMetadata(identity=known_as(name), title=string(document.get("name")))
    return Layout(("chat_messages", EACH), heading)


ADAPTER = Adapter(parse, layout=layout)
