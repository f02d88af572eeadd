"""Computes what the tables and the index want from chunks. This is the work that is shared among workers."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct, field, msgpack

from lattice.cache.catalog import TABLES
from lattice.cache.indexing import IndexedText, extract_texts
from lattice.cache.parsed import ParsedChunk
from lattice.cache.tables.branches import ChunkPlaces
from lattice.cache.tables.chunks import ChunkRow, ListedChunk
from lattice.cache.tables.ids import packed_record_ids
from lattice.cache.tables.table import ChunkTable, Extracted
from lattice.errors import StoreDamaged
from lattice.git.objects import Objects
from lattice.sources.branches import place_of
from lattice.sources.registry import parser
from lattice.store.versions import read_chunk
from lattice.system.batches import PARALLEL_BYTES, batched
from objects_format.derived import ChunkIndex

if TYPE_CHECKING:
    from lattice.commit.index import ParseResults


class ChunkExtract(Struct, array_like=True, gc=False):
    """Everything that was computed from one chunk, or in `damage` the reason why it could not be read."""

    record_ids: bytes = b""
    places: ChunkPlaces = field(default_factory=ChunkPlaces)
    texts: dict[int, IndexedText] = {}
    by_table: dict[str, bytes] = {}
    """Each table's part is encoded apart, since only that table knows its type."""
    damage: str | None = None

    def for_table(self, table: ChunkTable[Extracted]) -> list[Extracted]:
        if self.damage:
            return []
        list_type: Any = list
        rows: list[Extracted] = msgpack.decode(
            self.by_table[table.name], type=list_type[table.extracted_type]
        )
        return rows


class Extractor(Struct, frozen=True):
    """Extracts for `tables`, for the text index if an `embedder` is named, and with `places` those too."""

    tables: Sequence[type[ChunkTable[Any]]]
    embedder: str | None = None
    places: bool = False

    @classmethod
    def for_update(cls, embedder: str) -> "Extractor":
        """Returns the extractor for all that is kept current: the index, and the tables that are not lazy."""
        return cls([table for table in TABLES if issubclass(table, ChunkTable)], embedder, places=True)

    def extract(self, chunk: ParsedChunk, known: Container[int] = ()) -> ChunkExtract:
        return ChunkExtract(
            record_ids=packed_record_ids(record.id for record in chunk.index.records),
            places=_places(chunk) if self.places else ChunkPlaces(),
            texts=extract_texts(chunk, self.embedder, known) if self.embedder else {},
            by_table={table.name: msgpack.encode(table.extract(chunk)) for table in self.tables},
        )


def _places(chunk: ParsedChunk) -> ChunkPlaces:
    return ChunkPlaces([record.start for record in chunk.index.records], list(map(place_of, chunk.parses)))


class ChunkTask(Struct, frozen=True):
    """A stored chunk to read, and the agent whose records it holds."""

    agent: str
    chunk: ChunkRow


class _Batch(Struct, frozen=True):
    objects_folder: Path
    extractor: Extractor
    tasks: list[ChunkTask]


def extract_for_import(agent: str, index: ChunkIndex, reading: "ParseResults", embedder: str) -> bytes:
    """Returns the encoded extract of a chunk that an import has just parsed."""
    chunk = ParsedChunk(agent, index, reading.records, reading.parses)
    return msgpack.encode(Extractor.for_update(embedder).extract(chunk))


def extract_stored(
    objects: Objects, extractor: Extractor, tasks: list[ChunkTask], known: Container[int] = ()
) -> Iterator[ChunkExtract]:
    """Reads chunks from the store and yields their extracts in order, using workers if there are many.

    The texts whose keys are `known` may be left out. They are most of a grown log's last chunk.
    """
    if objects.is_writing or sum(task.chunk.size for task in tasks) <= PARALLEL_BYTES:
        return _extract_each(objects, extractor, tasks, known)
    from lattice.system.workers import parallel_map

    groups = batched(tasks, lambda task: task.chunk.size)
    batches = (_Batch(objects.folder, extractor, group) for group in groups)
    return chain.from_iterable(parallel_map(_extract_batch, batches))


def extract_listed(
    objects: Objects, extractor: Extractor, chunks: list[ListedChunk]
) -> Iterator[tuple[ListedChunk, ChunkExtract]]:
    """Reads chunks that are in the catalog again, and yields each with its extract."""
    tasks = [ChunkTask(chunk.agent, chunk) for chunk in chunks]
    return zip(chunks, extract_stored(objects, extractor, tasks), strict=True)


def _extract_batch(batch: _Batch) -> list[ChunkExtract]:
    with closing(Objects(batch.objects_folder)) as objects:
        return list(_extract_each(objects, batch.extractor, batch.tasks))


def _extract_each(
    objects: Objects, extractor: Extractor, tasks: Iterable[ChunkTask], known: Container[int] = ()
) -> Iterator[ChunkExtract]:
    for task in tasks:
        try:
            chunk = _parse(objects, task)
        except StoreDamaged as error:
            yield ChunkExtract(damage=error.message)
        else:
            yield extractor.extract(chunk, known)


def _parse(objects: Objects, task: ChunkTask) -> ParsedChunk:
    chunk = read_chunk(objects, task.chunk.blob, task.chunk.spans)
    if task.chunk.derived:
        index = objects.node(task.chunk.derived, ChunkIndex)
    else:
        from lattice.commit.index import Indexer, ParseResults

        index = Indexer(task.agent).index(chunk, ParseResults())
    records = [chunk.record_at(indexed.start, indexed.line) for indexed in index.records]
    return ParsedChunk(task.agent, index, records, map(parser(task.agent), records))
