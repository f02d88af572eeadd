"""Turns a conversation's stored records into the messages that commands show."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec import Struct

from lattice.sources.model import Event
from lattice.sources.registry import parser
from lattice.system import clock
from lattice.text.formatting import speaker
from objects_format.framing import Record
from objects_format.ids import content_id
from objects_format.markers import has_marker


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
    redacted: bool = False

    @property
    def speaker(self) -> str:
        return speaker(self.role, self.kind, self.tool, self.name)


def messages_of(agent: str, records: Iterable[Record]) -> list[Message]:
    """Returns the records' events in order, without those that only echo another."""
    listed = list(records)
    return list(stream_messages(agent, lambda: listed))


def stream_messages(agent: str, read: Callable[[], Iterable[Record]]) -> Iterator[Message]:
    """Yields what `messages_of` returns, a record at a time.

    An echo may come before its original, so `read` may be called twice.
    """
    parse = parser(agent)
    tools: dict[str, str] = {}
    original_texts: set[str] | None = None
    for record in read():
        for event in parse(record).events:
            if event.call and event.tool:
                tools[event.call] = event.tool
            if event.echo:
                if original_texts is None:
                    original_texts = _original_digests(agent, read())
                if _digest(event) in original_texts:
                    continue
                original_texts.add(_digest(event))
            yield _message(content_id(record.data), record.line, event, tools)


def _original_digests(agent: str, records: Iterable[Record]) -> set[str]:
    """Returns the digests of the texts of all events that are not echoes."""
    parse = parser(agent)
    return {_digest(event) for record in records for event in parse(record).events if not event.echo}


def _digest(event: Event) -> str:
    return content_id(event.text.encode())


def _message(record_id: str, line: int | None, event: Event, tools: Mapping[str, str]) -> Message:
    """Builds the message for an event.

    A result seldom names its tool, so `tools` maps each call's id to it.
    """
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
        redacted=has_marker(event.text),
    )
