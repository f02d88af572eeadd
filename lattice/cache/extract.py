"""Turns stored chunks and artifacts into what the cache holds. This is the part that workers share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from blake3 import blake3
from msgspec import Struct

from lattice.cache.embedders import load_embedder
from lattice.cache.receipts import find_receipts
from lattice.cache.schema import SORTS, is_prose, record_list, record_number
from lattice.cache.terms import distinct_words, for_index, snake_case_names
from lattice.cache.textindex import QUOTED, Passage
from lattice.errors import StoreDamaged
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.sources.model import Event
from lattice.sources.registry import parser
from lattice.store.versions import read_chunk
from lattice.text.passages import passages, readable, without_colour
from objects_format.chunking import Chunk
from objects_format.derived import ChunkIndex, IndexedEvent, IndexedRecord

_ASKING_CHARACTERS = 120
_THOUGHT, _SEEN, _INJECTED = 0.7, 0.5, 0.4
"""Priors against 1 for what was said: thinking, tool calls and results, and what a harness put in."""


class IndexedText(Struct, array_like=True, gc=False):
    """One distinct text, ready to index. `vectors` are by the offset of their passage."""

    passages: list[Passage]
    vectors: list[tuple[int, bytes]]


EventRow = tuple[int, int, int, int, int, int, int, str, int, int, int, str, str, int]
"""The catalog's columns from `key` on, with -1 or "" for NULL: SQLite binds None and bools slowly."""


class ChunkTask(Struct, frozen=True):
    """`derived` is the chunk's index, or None if other deriving code made that."""

    agent: str
    blob: ObjectId
    spans: ObjectId | None
    derived: ObjectId | None
    size: int


class ExtractedResult(Struct, array_like=True, gc=False):
    """Where a chunk has a tool's result. `turns` counts the chunk's messages before it."""

    call: str | None
    receipts: list[str]
    start: int
    line: int | None
    turns: int


class Extracted(Struct, array_like=True, gc=False):
    """One chunk. Each event comes behind whether it is a turn of the prose lane."""

    records: bytes = b""
    events: list[tuple[bool, EventRow]] = []
    texts: dict[int, IndexedText] = {}
    results: list[ExtractedResult] = []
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
        return Extracted(damage=error.message)
    parse = parser(task.agent)
    events = (
        parse(chunk.record_at(row.start, row.line)).events if row.events else () for row in index.records
    )
    return extract_events(index, events, embedder)


def extract_events(index: ChunkIndex, by_record: Iterable[Sequence[Event]], embedder: str) -> Extracted:
    by_record = list(by_record)
    texts: dict[int, IndexedText] = {}
    rows: list[tuple[bool, EventRow]] = []
    for record, events in zip(index.records, by_record, strict=True):
        for number, (facts, event) in enumerate(zip(record.events, events, strict=False)):
            key = _add_own_text(texts, event) if facts.own else _add_text(texts, event, embedder)
            is_turn = is_prose(event.role, event.kind) and not event.echo
            rows.append((is_turn, _row(key, record, number, event, facts)))
    results = list(_tool_results(index, by_record))
    return Extracted(record_list(record.id for record in index.records), rows, texts, results)


def _tool_results(index: ChunkIndex, by_record: Iterable[Sequence[Event]]) -> Iterator[ExtractedResult]:
    turns = 0
    for record, events in zip(index.records, by_record, strict=True):
        for event in events:
            turns += is_prose(event.role, event.kind) and not event.echo
            if event.kind == "tool_result":
                receipts = [receipt.observation for receipt in find_receipts(event.text)]
                yield ExtractedResult(event.call, receipts, record.start, record.line, turns)


def _index_afresh(agent: str, chunk: Chunk) -> ChunkIndex:
    from lattice.commit.index import Indexer, Reading

    return Indexer(agent).index(chunk, Reading())


def _row(key: int, record: IndexedRecord, number: int, event: Event, facts: IndexedEvent) -> EventRow:
    return (
        key,
        record_number(record.id),
        record.start,
        -1 if record.line is None else record.line,
        number,
        SORTS[event.role, event.kind],
        -1 if event.time is None else event.time,
        facts.tool or "",
        int(event.echo),
        len(event.text),
        int("?" in event.text[-_ASKING_CHARACTERS:]),
        event.name or "",
        event.fact_key or "",
        int(facts.own),
    )


def _add_text(texts: dict[int, IndexedText], event: Event, embedder: str) -> int:
    """Adds the event's text unless it is there already, and returns its key."""
    data, labels = event.text.encode(), _labels(event)
    # A fact can return to an earlier value, so there the time is part of what was said.
    key = _key(f"{event.role} {event.kind} {labels} {event.time if event.fact_key else ''}", data)
    if key in texts:
        return key
    if is_prose(event.role, event.kind):
        texts[key] = _prose(data, labels, embedder)
    else:
        prior = _INJECTED if event.role == "system" else _THOUGHT if event.kind == "thinking" else _SEEN
        texts[key] = IndexedText(list(_other(data, labels, prior)), [])
    return key


def _add_own_text(texts: dict[int, IndexedText], event: Event) -> int:
    """As `_add_text`, for a call to lattice or its reply, which is no evidence and so is never ranked."""
    data = event.text.encode()
    key = _key(f"own {event.kind}", data)
    texts[key] = IndexedText(
        [Passage(p.start, p.words, "", p.prior, field=QUOTED) for p in _other(data, "", _SEEN)], []
    )
    return key


def _labels(event: Event) -> str:
    """What a text is found by besides its words."""
    if not (event.entities or event.fact_key or event.name):
        return ""
    speaker = event.name if event.name and event.kind == "message" else ""
    return " ".join([*event.entities, event.fact_key or "", speaker]).strip()


def extract_artifact(data: bytes) -> tuple[int, Iterator[Passage]]:
    """Keyed as a log's copy of the same output would be, so that the two are one result."""
    return _key("tool tool_result  ", data), _other(data, "", _SEEN)


def _key(said: str, data: bytes) -> int:
    return int.from_bytes(blake3(said.encode() + b"\0").update(data).digest(8)) >> 1


def _other(data: bytes, labels: str, prior: float) -> Iterator[Passage]:
    """Each word counts once. In a tool's output repeats mean little, and they are most of the work."""
    for start, part in passages(data):
        words = distinct_words(without_colour(part))
        if labels:
            words |= distinct_words(labels.encode())
        joined = b" ".join(words)
        names = snake_case_names(words) if b"_" in joined else ""
        yield Passage(start, for_index(joined), names, prior)


def _prose(data: bytes, labels: str, embedder: str) -> IndexedText:
    text = IndexedText([], [])
    for start, part in passages(data):
        said = f"{readable(part)} {labels}".rstrip()
        embedding, encoded = load_embedder(embedder).embed(said), said.encode()
        words, names = for_index(encoded), snake_case_names(distinct_words(encoded)) if "_" in said else ""
        text.passages.append(Passage(start, words, names, 1.0, embedding.features, embedding.norm))
        if embedding.vector:
            text.vectors.append((start, embedding.vector))
    return text
