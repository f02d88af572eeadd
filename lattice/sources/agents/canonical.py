"""lattice's own format, for tools that have none: see objects_format/schemas/canonical.schema.json."""

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, identity_of
from lattice.sources.agents.generic import ROLES, time_warning
from lattice.sources.events.rendering import without_blobs
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    Malformed,
    array,
    decode,
    identifier,
    normalized,
    parse_time,
    require_fields,
    string,
)
from objects_format.derived import Kind
from objects_format.framing import Record

SCHEMA = "context-lattice/v1"

_KINDS: tuple[Kind, ...] = ("message", "thinking", "tool_call", "tool_result")


def parse(record: Record) -> Parsed:
    """Returns a message's event. It needs a role and content; any other fault is reported, and it is kept."""
    message = require_fields(decode(record.data), "the message")
    role = ROLES.get(normalized(message.get("role")))
    content = message.get("content")
    if role is None:
        raise Malformed("`role` must be user, assistant, tool or system")
    if not isinstance(content, str):
        raise Malformed("`content` must be a string")
    default_kind: Kind = "tool_result" if role == "tool" else "message"
    given_kind = normalized(message.get("kind"))
    event = Event(
        role,
        next((kind for kind in _KINDS if kind == given_kind), default_kind),
        without_blobs(content),
        parse_time(message.get("timestamp")),
        tool=string(message.get("tool")),
        name=string(message.get("name")),
        fact_key=string(message.get("fact_key")),
        entities=tuple(filter(string, array(message.get("entities")))),
    )
    return Parsed([event] if content.strip() else (), error=_fault(message, event))


def _fault(message: Fields, event: Event) -> str | None:
    """Says what is wrong with a message's optional members, if anything is."""
    for key in ("name", "fact_key", "tool"):
        if not isinstance(message.get(key), str | None):
            return f"`{key}` must be a string"
    entities = message.get("entities")
    if not isinstance(entities, list | None) or not all(isinstance(item, str) for item in entities or ()):
        return "`entities` must be a list of strings"
    if message.get("kind") is not None and normalized(message.get("kind")) not in _KINDS:
        return f"`kind` must be one of {', '.join(_KINDS)}"
    if isinstance(message.get("timestamp"), dict | list):
        return "`timestamp` must be a string or a number"
    return time_warning(message.get("timestamp"), event.time)


def layout(document: Fields) -> Layout | None:
    """Recognises a document by its `schema`."""
    schema = normalized(document.get("schema"))
    if not schema.startswith("context-lattice/"):
        return None
    name = identifier(document.get("conversation_id"))
    metadata = LogMetadata(identity=identity_of(name), title=string(document.get("title")))
    return Layout(("messages", EACH), metadata, refusal=_refusal(schema, document))


def _refusal(schema: str, document: Fields) -> str | None:
    """Says why a document of this format cannot be read, if it cannot."""
    if schema != SCHEMA:
        return f"its schema is {schema[:40]!r} and this lattice reads {SCHEMA!r}; upgrade lattice"
    return None if isinstance(document.get("messages"), list) else "`messages` must be a list"


ADAPTER = Adapter(parse, layout=layout)
