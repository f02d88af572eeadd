"""Derives a version's index from its chunks."""

from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

from msgspec import Struct

from lattice.commit.episodes import Placed, episodes, one_line
from lattice.sources import own_output
from lattice.sources.model import Event
from lattice.sources.registry import parser
from lattice.store.versions import Version
from objects_format.chunking import Chunk
from objects_format.derived import (
    DERIVER,
    ID_DIGITS,
    ChunkIndex,
    ChunkOutline,
    IndexedEvent,
    IndexedRecord,
    Outline,
)
from objects_format.framing import Record
from objects_format.ids import content_id
from objects_format.layout import OUTLINE_FILE


class Reading(Struct):
    """What indexing a chunk met on the way: each record's events, and why any record is malformed."""

    events: list[Sequence[Event]] = []
    errors: list[tuple[Record, str]] = []


_TITLE_CHARACTERS = 80


class Indexer:
    """Indexes a version's chunks in order, remembering tool calls so as to name their results."""

    def __init__(self, agent: str, earlier: Iterable[ChunkIndex] = ()) -> None:
        """`earlier` are the chunks before these, last first, and are read only as far as needed."""
        self._parse = parser(agent)
        self._calls: dict[str, IndexedEvent] = {}
        self._earlier = iter(earlier)

    def index(self, chunk: Chunk, reading: Reading) -> ChunkIndex:
        rows: list[IndexedRecord] = []
        evidence: list[Placed] = []
        title = None
        # One stage at a time over all records is kinder to the processor's caches than record by record.
        records = chunk.records()
        ids, parses = [content_id(r.data)[:ID_DIGITS] for r in records], list(map(self._parse, records))
        for record, record_id, parsed in zip(records, ids, parses, strict=True):
            reading.events.append(parsed.events)
            if parsed.error:
                reading.errors.append((record, parsed.error))
            events = []
            for event in parsed.events:
                events.append(described := self._describe(event))
                if not described.own:
                    evidence.append((record_id, event))
            end = record.start + len(record.data)
            rows.append(IndexedRecord(record_id, record.line, record.start, end, events))
            title = parsed.title or title
        said = [event for _, event in evidence if event.kind == "message"]
        opening = next((event.text for event in said if event.role == "user"), None)
        # No person types to a subagent, so its first prompt or reply has to do.
        fallback = next((event.text for event in said if not event.text.lstrip().startswith("<")), None)
        return ChunkIndex(
            rows,
            episodes(evidence),
            _as_title(title),
            _as_title(opening),
            None if opening else _as_title(fallback),
        )

    def _describe(self, event: Event) -> IndexedEvent:
        tool, own = event.tool, False
        if event.kind == "tool_call":
            arguments = event.text.removeprefix(f"{tool}\n")  # A call's text begins with its tool's name.
            own = own_output.is_own_tool(tool) or own_output.is_own_command(arguments)
        elif event.kind == "tool_result":
            call = self._call(event.call) if event.call else None
            tool = tool or (call.tool if call else None)
            own = (
                bool(call and call.own) or own_output.is_own_tool(tool) or own_output.is_own_reply(event.text)
            )
        receipts = own_output.receipt_ids(event.text)
        row = IndexedEvent(
            event.role, event.kind, event.time, tool, event.call, event.fact_key, event.echo, own, receipts
        )
        if event.kind == "tool_call" and event.call:
            self._calls[event.call] = row
        return row

    def _call(self, call: str) -> IndexedEvent | None:
        while call not in self._calls and (chunk := next(self._earlier, None)):
            for row in reversed([event for record in chunk.records for event in record.events]):
                if row.kind == "tool_call" and row.call:
                    self._calls.setdefault(row.call, row)
        return self._calls.get(call)


def index_version(
    agent: str,
    version: Version,
    donors: Iterable[Version] = (),
    on_chunk: Callable[[str, ChunkIndex, Reading], None] | None = None,
) -> Version:
    """Writes the index of `version`, taking over from one of `donors` what they begin with alike.

    `on_chunk` is given each chunk that had to be read: its name, its index and what was met there.
    """
    objects, names = version.objects, list(version.files)
    current = [donor for donor in donors if donor.outline.deriver == DERIVER]
    donor = max(current, key=lambda other: _shared_opening(version, other), default=version)
    shared = _shared_opening(version, donor) if current else 0
    tree = {f"{name}.json": donor.index_object(name) for name in names[:shared]}
    outlines = donor.outline.chunks[:shared] if shared else []
    indexer = Indexer(agent, map(donor.chunk_index, reversed(names[:shared])))
    for name in names[shared:]:
        reading = Reading()
        index = indexer.index(version.chunk(name), reading)
        tree[f"{name}.json"] = objects.write_node(index)
        outlines.append(_outline(index))
        if on_chunk:
            on_chunk(name, index, reading)
    tree[OUTLINE_FILE] = objects.write_node(Outline(DERIVER, outlines))
    return Version(objects, version.id, version.tree, objects.write_tree(tree))


def _shared_opening(version: Version, other: Version) -> int:
    pairs = zip(version.files.items(), other.files.items(), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _outline(index: ChunkIndex) -> ChunkOutline:
    events = [event for record in index.records for event in record.events]
    times = [event.time for event in events if event.time is not None]
    return ChunkOutline(
        len(events),
        min(times, default=None),
        max(times, default=None),
        index.title,
        index.opening,
        index.fallback,
    )


def _as_title(text: str | None) -> str | None:
    return one_line(text, _TITLE_CHARACTERS) or None if text else None
