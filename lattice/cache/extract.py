"""Turns stored chunks and artifacts into what the cache holds. This is the part that workers share."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from lattice.cache.embedders import Embedding, load_embedder
from lattice.cache.schema import SORTS, is_prose, record_number
from lattice.cache.textindex import Passage
from lattice.cache.tokens import for_index
from lattice.errors import StoreDamaged
from lattice.passages import passages, readable
from lattice.sources.model import Event
from lattice.sources.registry import parser
from lattice.store.objects import Objects
from lattice.store.refs import ObjectId
from lattice.store.versions import read_chunk
from objects_format.chunking import Chunk
from objects_format.derived import ChunkIndex, IndexedEvent

_ASKING_CHARACTERS = 120
_PRIORS = {"message": 1.0, "thinking": 0.7, "tool_call": 0.5, "tool_result": 0.5}
_INJECTED_PRIOR = 0.4
"""What was said outranks what was merely seen, and both outrank what a harness put in."""


class Text(NamedTuple):
    """One distinct text, ready to index. `vectors` are by the offset of their passage."""

    key: int
    passages: list[Passage]
    vectors: list[tuple[int, bytes]]


class ExtractedEvent(NamedTuple):
    text: Text
    record: int
    start: int
    number: int
    sort: int
    time: int | None
    tool: str | None
    echo: bool
    length: int
    asks: bool
    name: str | None
    fact: str | None


class ChunkTask(NamedTuple):
    """`derived` is the chunk's index, or None if other deriving code made that."""

    agent: str
    blob: ObjectId
    spans: ObjectId | None
    derived: ObjectId | None
    size: int


class Extracted(NamedTuple):
    records: list[int]
    events: list[ExtractedEvent]
    damage: str | None = None


def extract_in_worker(task: tuple[Path, str, list[ChunkTask]]) -> list[Extracted]:
    folder, embedder, chunks = task
    with closing(Objects(folder)) as objects:
        return [extract_chunk(objects, embedder, chunk) for chunk in chunks]


def extract_chunk(objects: Objects, embedder: str, task: ChunkTask) -> Extracted:
    try:
        chunk = read_chunk(objects, task.blob, task.spans)
        index = objects.node(task.derived, ChunkIndex) if task.derived else _index_afresh(task.agent, chunk)
    except StoreDamaged as error:
        return Extracted([], [], error.message)
    parse, events = parser(task.agent), []
    for row in index.records:
        if row.events:
            record = chunk.record_at(row.start, row.line)
            pairs = enumerate(zip(parse(record).events, row.events, strict=False))
            events += [
                _extract(embedder, row.id, row.start, n, *pair) for n, pair in pairs if not pair[1].own
            ]
    return Extracted([record_number(row.id) for row in index.records], events)


def _index_afresh(agent: str, chunk: Chunk) -> ChunkIndex:
    from lattice.derive.index import Indexer

    return Indexer(agent).index(chunk)


def _extract(
    embedder: str, record: str, start: int, number: int, event: Event, row: IndexedEvent
) -> ExtractedEvent:
    speaker = event.name if event.name and event.kind == "message" else ""
    data, labels = event.text.encode(), " ".join([*event.entities, event.fact_key or "", speaker]).strip()
    # A fact can return to an earlier value, so there the time is part of what was said.
    said = f"{event.role} {event.kind} {labels} {event.time if event.fact_key else ''}"
    prior = _INJECTED_PRIOR if event.role == "system" else _PRIORS[event.kind]
    text = _text(
        _key(said, data), data, labels, prior, embedder if is_prose(event.role, event.kind) else None
    )
    place = (record_number(record), start, number)
    return ExtractedEvent(
        text,
        *place,
        SORTS.index((row.role, row.kind)),
        row.time,
        row.tool,
        row.echo,
        len(event.text),
        "?" in event.text[-_ASKING_CHARACTERS:],
        event.name,
        row.fact_key,
    )


def extract_artifact(data: bytes) -> tuple[int, Iterator[Passage]]:
    """Keyed as a log's copy of the same output would be, so that the two are one result."""
    prior = _PRIORS["tool_result"]
    return _key("tool tool_result  ", data), (
        Passage(at, for_index(readable(part)), prior) for at, part in passages(data)
    )


def _key(said: str, data: bytes) -> int:
    return int.from_bytes(blake3(said.encode() + b"\0").update(data).digest(8)) >> 1


def _text(key: int, data: bytes, labels: str, prior: float, embedder: str | None) -> Text:
    text = Text(key, [], [])
    for start, part in passages(data):
        words = f"{readable(part)} {labels}" if labels else readable(part)
        embedding = load_embedder(embedder).embed(words) if embedder else Embedding()
        text.passages.append(Passage(start, for_index(words), prior, embedding.features, embedding.norm))
        if embedding.vector:
            text.vectors.append((start, embedding.vector))
    return text
