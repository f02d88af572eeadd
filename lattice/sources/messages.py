"""Turns a conversation's stored records into the messages that commands show."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from lattice.sources.branches import abandoned_positions, place_of
from lattice.sources.model import Event, Parsed
from lattice.sources.registry import parser
from lattice.system import clock
from lattice.text.formatting import speaker
from objects_format.framing import Record
from objects_format.ids import content_id
from objects_format.markers import has_marker


class Message(Struct, frozen=True, omit_defaults=True):
    """One event. `id` is its record's, and `call` joins a tool call to its result.

    `abandoned` marks a turn that the person rewound or edited away.
    """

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
    call: str | None = None
    abandoned: bool = False

    @property
    def speaker(self) -> str:
        return speaker(self.role, self.kind, self.tool, self.name)


def messages_of(
    agent: str,
    records: Iterable[Record],
    *,
    is_subagent: bool = False,
    is_abandoned: Callable[[str], bool] = lambda record_id: False,
) -> list[Message]:
    """Returns the events of some of a log's records, in order and without those that only echo another.

    Only the whole log tells which turns were undone, so the caller says that.
    """
    parses = [(record, parser(agent)(record)) for record in records]
    originals = {digest for _, parsed in parses for digest in _original_digests(parsed)}
    marked = ((record, parsed, is_abandoned(content_id(record.data))) for record, parsed in parses)
    return list(_messages(marked, originals, is_subagent))


def stream_messages(
    agent: str, read: Callable[[], Iterable[Record]], *, is_subagent: bool = False
) -> Iterator[Message]:
    """Yields the messages of a whole log, a record at a time.

    `read` is called twice: an echo may come before its original, and a turn is undone by a later record.
    """
    parse = parser(agent)
    originals: set[str] = set()
    places = []
    for parsed in map(parse, read()):
        originals.update(_original_digests(parsed))
        places.append(place_of(parsed))
    abandoned = abandoned_positions(places)
    marked = ((record, parse(record), position in abandoned) for position, record in enumerate(read()))
    yield from _messages(marked, originals, is_subagent)


def _messages(
    records: Iterable[tuple[Record, Parsed, bool]], originals: set[str], is_subagent: bool
) -> Iterator[Message]:
    """Yields the messages of records that are given with their events and whether they are abandoned."""
    tools: dict[str, str] = {}
    for record, parsed, abandoned in records:
        for event in parsed.events:
            if event.call and event.tool:
                tools[event.call] = event.tool
            if event.echo:
                if _digest(event) in originals:
                    continue
                originals.add(_digest(event))
            spoken = replace(event, role="system") if is_subagent and event.role == "user" else event
            yield _message(record, spoken, tools, abandoned)


def _original_digests(parsed: Parsed) -> list[str]:
    """Returns the digests of the texts of a record's events that are not echoes."""
    return [_digest(event) for event in parsed.events if not event.echo]


def _digest(event: Event) -> str:
    return content_id(event.text.encode())


def _message(record: Record, event: Event, tools: Mapping[str, str], abandoned: bool) -> Message:
    """Builds the message for an event.

    A result seldom names its tool, so `tools` maps each call's id to it.
    """
    return Message(
        id=content_id(record.data),
        line=record.line,
        role=event.role,
        kind=event.kind,
        time=clock.iso_or_none(event.time),
        text=event.text,
        tool=event.tool or tools.get(event.call or ""),
        name=event.name,
        fact_key=event.fact_key,
        entities=list(event.entities),
        redacted=has_marker(event.text),
        call=event.call,
        abandoned=abandoned,
    )
