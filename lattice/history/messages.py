"""A version's events with their text, as a transcript and as an export."""

import re
from collections.abc import Iterable, Iterator, Mapping

import msgspec
from msgspec import Struct

from lattice import clock
from lattice.errors import InvalidArgument
from lattice.phrases import speaker
from lattice.sources.model import Event
from lattice.sources.registry import parser
from lattice.store.contents import StoredConversation
from lattice.store.versions import Version
from objects_format.framing import Record
from objects_format.ids import content_id


class Message(Struct, frozen=True, omit_defaults=True):
    """One event. `id` is its record's."""

    id: str
    line: int | None
    role: str
    kind: str
    time: str | None
    text: str
    tool: str | None = None
    name: str | None = None
    fact_key: str | None = None
    entities: list[str] = []

    @property
    def speaker(self) -> str:
        return speaker(self.role, self.kind, self.tool, self.name)


def messages_of(agent: str, records: Iterable[Record]) -> list[Message]:
    """The records' events in order, without those that only echo another."""
    parse = parser(agent)
    events = [
        (content_id(record.data), record.line, event) for record in records for event in parse(record).events
    ]
    said = {event.text for _, _, event in events if not event.echo}
    tools = {event.call: event.tool for _, _, event in events if event.call and event.tool}
    messages = []
    for record_id, line, event in events:
        if not (event.echo and event.text in said):
            said.add(event.text)
            messages.append(_message(record_id, line, event, tools))
    return messages


def _message(record_id: str, line: int | None, event: Event, tools: Mapping[str, str]) -> Message:
    """A result seldom names its tool, so `tools` gives that of each call."""
    return Message(
        id=record_id,
        line=line,
        role=event.role,
        kind=event.kind,
        time=clock.iso_or_none(event.time),
        text=event.text,
        tool=event.tool or tools.get(event.call or ""),
        name=event.name,
        fact_key=event.fact_key,
        entities=list(event.entities),
    )


def export(conversation: StoredConversation, version: Version, format: str) -> Iterator[bytes]:
    if format == "raw":
        return version.export()
    if format == "markdown":
        return map(str.encode, as_markdown(conversation, version))
    if format == "canonical":
        return iter([as_canonical(conversation, version)])
    raise InvalidArgument(f"There is no format {format!r}.", "Choose from raw, markdown, canonical.")


def as_markdown(conversation: StoredConversation, version: Version) -> Iterator[str]:
    yield f"# {version.title or conversation.id[:12]}\n\n"
    yield f"{conversation.node.agent} conversation `{conversation.id}`\n"
    for message in messages_of(conversation.node.agent, version.records()):
        when = f" ({message.time})" if message.time else ""
        body = message.text if message.kind in ("message", "thinking") else _fenced(message.text)
        yield f"\n## {message.speaker}{when}\n\n{body}\n"


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def as_canonical(conversation: StoredConversation, version: Version) -> bytes:
    messages = [_canonical(message) for message in messages_of(conversation.node.agent, version.records())]
    header = {"schema": "context-lattice/v1", "conversation_id": conversation.id}
    document = header | ({"title": version.title} if version.title else {}) | {"messages": messages}
    return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"


def _canonical(message: Message) -> dict[str, object]:
    optional = {
        "kind": message.kind if message.kind != "message" else None,
        "tool": message.tool,
        "timestamp": message.time,
        "name": message.name,
        "fact_key": message.fact_key,
        "entities": message.entities,
    }
    given = {key: value for key, value in optional.items() if value}
    return {"role": message.role, "content": message.text, **given}
