"""A chunk's records and events, as the tables and the text index receive them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from blake3 import blake3
from msgspec import Struct

from lattice.sources.model import Event, Parsed
from lattice.sources.registry import AGENTS, FALLBACK, adapter
from objects_format.derived import ChunkIndex, IndexedEvent, IndexedRecord
from objects_format.framing import Record

if TYPE_CHECKING:
    from lattice.sources.details import RecordDetails

TimeRange = tuple[int, int]
"""Milliseconds since 1970: from the first time up to, but not including, the second."""


class ParsedEvent(Struct, gc=False):
    """An event, and where it stands in its chunk."""

    event: Event
    record: IndexedRecord
    number: int
    """Its position among the record's events."""
    indexed: IndexedEvent
    """What the snapshot's index adds: the tool of a result, and whether it is lattice's `own` output."""
    key: int
    """Identifies its text. Events with one key are one search result."""
    is_message: bool
    """Whether it is prose and no echo, and so takes an id among the messages; see `tables.ids`."""


class ParsedChunk:
    """One chunk of a log. `records` and `index.records` list the same records in the same order."""

    def __init__(
        self,
        agent: str,
        index: ChunkIndex,
        records: Sequence[Record],
        parses: Iterable[Parsed],
    ) -> None:
        self.agent = agent
        self.index = index
        self.records = records
        self._parses = parses

    @cached_property
    def parses(self) -> list[Parsed]:
        """What the adapter made of each of `records`."""
        return list(self._parses)

    @cached_property
    def events(self) -> list[ParsedEvent]:
        """The events in reading order. A table that reads only `records` does not pay for them."""
        parsed = []
        for record, read in zip(self.index.records, self.parses, strict=True):
            for number, (indexed, event) in enumerate(zip(record.events, read.events, strict=False)):
                key = _event_key(event, is_own=indexed.own)
                is_message = is_prose(event.role, event.kind) and not event.echo
                parsed.append(ParsedEvent(event, record, number, indexed, key, is_message))
        return parsed

    @cached_property
    def details(self) -> "list[RecordDetails]":
        """The details of each of `records`. Only a lazy table may ask, since they would slow an import."""
        return read_details(self.agent, self.records)


def read_details(agent: str, records: Iterable[Record]) -> "list[RecordDetails]":
    """Returns each record's details. They are empty for an agent that only a later release knows."""
    return list(map(adapter(agent if agent in AGENTS else FALLBACK).read_details, records))


def is_prose(role: str, kind: str) -> bool:
    """Whether an event is something that the user or the assistant said."""
    return kind == "message" and role in ("user", "assistant")


def labels(event: Event) -> str:
    """Returns what an event is found by besides its text: its entities, its fact key and its speaker."""
    if not (event.entities or event.fact_key or event.name):
        return ""
    speaker = event.name if event.name and event.kind == "message" else ""
    return " ".join([*event.entities, event.fact_key or "", speaker]).strip()


def artifact_key(data: bytes) -> int:
    """Returns the key that a log's copy of the same output has, so that the two are one result."""
    return _key("tool tool_result  ", data)


def name_key(name: str) -> int:
    """Returns a number to store in place of a long name that is only ever compared."""
    return _key("name", name.encode())


def _event_key(event: Event, *, is_own: bool) -> int:
    if is_own:
        return _key(f"own {event.kind}", event.text.encode())
    # A fact can return to an earlier value, so its time is part of what was said.
    time = event.time if event.fact_key else ""
    return _key(f"{event.role} {event.kind} {labels(event)} {time}", event.text.encode())


def _key(header: str, text: bytes) -> int:
    """Returns a hash of 63 bits, which fits the signed integers of SQLite and tantivy."""
    return int.from_bytes(blake3(header.encode() + b"\0").update(text).digest(8)) >> 1
