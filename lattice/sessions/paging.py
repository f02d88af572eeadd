"""Cuts a conversation into pages from the catalog alone, so that a page costs only its own chunks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.cache.tables.events import IN_VERSION
from lattice.history.names import NamedConversation
from lattice.store.versions import Version
from objects_format.framing import Record


class EventPlace(Struct, gc=False):
    """An event, by the `version` and the `chunk` of its record, and the record's `start` and `line`."""

    version: str
    chunk: str
    start: int
    line: int | None
    key: int
    echo: bool
    role: str
    kind: str

    @property
    def record(self) -> tuple[str, str, int]:
        return self.version, self.chunk, self.start

    @property
    def is_prompt(self) -> bool:
        return self.role == "user" and self.kind == "message"


def paginate(cache: Cache, named: NamedConversation, size: int | None) -> list[list[EventPlace]]:
    """Returns the events on each page: `size` or a few more, so that a call stays with its result."""
    pages: list[list[EventPlace]] = [[]]
    unanswered = 0
    previous = None
    for event in (event for version in named.recordings for event in _events(cache, named, version)):
        if event.is_prompt:
            unanswered = 0
        is_full = size is not None and len(pages[-1]) >= (2 * size if unanswered else size)
        if is_full and previous and event.record != previous.record:
            pages.append([])
            unanswered = 0
        unanswered = max(0, unanswered + (event.kind == "tool_call") - (event.kind == "tool_result"))
        pages[-1].append(event)
        previous = event
    return pages


def _events(cache: Cache, named: NamedConversation, version: Version) -> Iterator[EventPlace]:
    """Yields a version's events in reading order, without those that only echo another."""
    clauses = f"""
        FROM versions v JOIN events e ON {IN_VERSION}
        JOIN main.chunks c ON c.id = e.chunk JOIN event_types t ON t.id = e.type
        WHERE v.conversation = ? AND v.version = ? ORDER BY e.chunk, e.start, e.number
    """
    parameters = (named.conversation.id, version.id)
    events = cache.catalog.select(EventPlace, clauses, parameters, chunk="c.name", line="e.line")
    seen = {event.key for event in events if not event.echo}
    for event in events:
        if not (event.echo and event.key in seen):
            seen.add(event.key)
            yield event


def read_records(version: Version, events: Iterable[EventPlace]) -> Iterator[Record]:
    """Yields the records that have `events`, with their lines in the whole log."""
    first_lines = version.first_lines()
    for name, in_chunk in groupby(events, attrgetter("chunk")):
        chunk = version.chunk(name)
        for start, line in {event.start: event.line for event in in_chunk}.items():
            record = chunk.record_at(start, line)
            yield record if line is None else replace(record, line=first_lines[name] + line)


def records_from(version: Version, events: Sequence[EventPlace]) -> list[Record]:
    """Returns every record of the chunks that have `events`, from the first of those on.

    A record with no events may still say that a call failed, or that the agent moved to another folder.
    """
    first = events[0]
    names = dict.fromkeys(event.chunk for event in events)
    records = ((name, record) for name in names for record in version.chunk(name).records())
    return [record for name, record in records if name != first.chunk or record.start >= first.start]
