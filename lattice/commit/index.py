"""Derives a version's index from its chunks."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from lattice.commit.episodes import RecordEvent, episodes
from lattice.commit.titles import titles_in
from lattice.sources import own_output
from lattice.sources.model import Event, Parsed
from lattice.sources.registry import AGENTS, parser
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


class ParseResults(Struct):
    """What parsing a chunk gave: its records, what each holds, and the malformed records with why."""

    records: list[Record] = []
    parses: list[Parsed] = []
    errors: list[tuple[Record, str]] = []


class Indexer:
    """Indexes a version's chunks in order, remembering tool calls so as to name their results."""

    def __init__(self, agent: str, earlier: Iterable[ChunkIndex] = ()) -> None:
        """`earlier` are the chunks before these, last first, and are read only as far as needed."""
        self._parse = parser(agent)
        self._calls: dict[str, IndexedEvent] = {}
        self._earlier = iter(earlier)

    def index(self, chunk: Chunk, reading: ParseResults) -> ChunkIndex:
        """Returns the index of the next chunk, and adds what parsing it gave to `reading`."""
        rows: list[IndexedRecord] = []
        evidence: list[RecordEvent] = []
        # One stage at a time over all records is kinder to the processor's caches than record by record.
        records = chunk.records()
        reading.records += records
        ids = [content_id(record.data)[:ID_DIGITS] for record in records]
        parses = [self._parse(record) for record in records]
        reading.parses += parses
        for record, record_id, parsed in zip(records, ids, parses, strict=True):
            if parsed.error:
                reading.errors.append((record, parsed.error))
            events = []
            for event in parsed.events:
                described = self._describe(event)
                events.append(described)
                if not described.own:
                    evidence.append(RecordEvent(record_id, event))
            end = record.start + len(record.data)
            rows.append(IndexedRecord(record_id, record.line, record.start, end, events))
        titles = titles_in(parses, (item.event for item in evidence))
        return ChunkIndex(
            records=rows,
            episodes=episodes(evidence),
            name=titles.name,
            title=titles.title,
            opening=titles.opening,
            fallback=titles.fallback,
            is_subagent=parses[0].is_subagent if parses else None,
        )

    def _describe(self, event: Event) -> IndexedEvent:
        """Returns an event's row in the index. Calls to lattice and what it printed are marked as `own`."""
        tool = event.tool
        own = own_output.is_brief(event.text)
        if event.kind == "tool_call":
            arguments = event.text.removeprefix(f"{tool}\n")  # A call's text begins with its tool's name.
            own = own_output.is_own_tool(tool) or own_output.is_own_command(arguments)
        elif event.kind == "tool_result":
            call = self._call(event.call) if event.call else None
            tool = tool or (call.tool if call else None)
            answers_own_call = call is not None and call.own
            own |= answers_own_call or own_output.is_own_tool(tool) or own_output.is_own_reply(event.text)
        row = IndexedEvent(
            role=event.role,
            kind=event.kind,
            time=event.time,
            tool=tool,
            call=event.call,
            fact_key=event.fact_key,
            echo=event.echo,
            own=own,
            receipts=own_output.receipt_ids(event.text),
        )
        if event.kind == "tool_call" and event.call:
            self._calls[event.call] = row
        return row

    def _call(self, call: str) -> IndexedEvent | None:
        """Returns the tool call with this id, looking back through earlier chunks if needed."""
        while call not in self._calls and (chunk := next(self._earlier, None)):
            for row in reversed([event for record in chunk.records for event in record.events]):
                if row.kind == "tool_call" and row.call:
                    self._calls.setdefault(row.call, row)
        return self._calls.get(call)


def index_version(
    agent: str,
    version: Version,
    donors: Iterable[Version] = (),
    on_chunk: Callable[[str, ChunkIndex, ParseResults], None] | None = None,
) -> Version:
    """Writes the index of `version`, and returns the version with it.

    If one of `donors` begins with the same chunks, their indexes are reused. `on_chunk` is called for each
    chunk that had to be parsed, with its name, its index and what parsing gave.
    """
    objects = version.objects
    names = list(version.files)
    current = [donor for donor in donors if donor.outline.deriver == DERIVER]
    donor = max(current, key=lambda other: _shared_prefix(version, other), default=version)
    shared = _shared_prefix(version, donor) if current else 0
    tree = {f"{name}.json": donor.index_object(name) for name in names[:shared]}
    outlines = donor.outline.chunks[:shared] if shared else []
    indexer = Indexer(agent, map(donor.chunk_index, reversed(names[:shared])))
    for name in names[shared:]:
        reading = ParseResults()
        index = indexer.index(version.chunk(name), reading)
        tree[f"{name}.json"] = objects.write_node(index)
        outlines.append(_outline(index))
        if on_chunk:
            on_chunk(name, index, reading)
    deriver = DERIVER if agent in AGENTS else 0  # A release that knows the agent is to derive it again.
    tree[OUTLINE_FILE] = objects.write_node(Outline(deriver, outlines))
    return Version(objects, version.id, version.tree, objects.write_tree(tree))


def _shared_prefix(version: Version, other: Version) -> int:
    """Returns how many chunks the two versions have in common at their start."""
    shared = 0
    for ours, theirs in zip(version.files.items(), other.files.items(), strict=False):
        if ours != theirs:
            break
        shared += 1
    return shared


def _outline(index: ChunkIndex) -> ChunkOutline:
    events = [event for record in index.records for event in record.events]
    times = [event.time for event in events if event.time is not None]
    return ChunkOutline(
        events=len(events),
        start=min(times, default=None),
        end=max(times, default=None),
        title=index.title,
        opening=index.opening,
        fallback=index.fallback,
        name=index.name,
        is_subagent=index.is_subagent,
    )
