"""Reads a candidate's bytes back from the store. The cache holds none of them."""

from functools import lru_cache, partial

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.occurrences import Occurrence
from lattice.cache.tables.chunks import Chunks, RecordSource
from lattice.cache.tables.events import Events
from lattice.citations import Citation
from lattice.errors import StoreDamaged
from lattice.search.candidates import Candidate
from lattice.search.results import Place
from lattice.sources.registry import parser
from lattice.text.passages import EVENT_SEPARATOR, passage_at, readable
from objects_format.framing import Record
from objects_format.ids import content_id


class Loaded(Struct, frozen=True):
    """A record's or artifact's bytes, and the event's `text`, which is at `offset` in what `show` gives."""

    id: str
    stored: bytes
    text: bytes
    offset: int = 0
    source: RecordSource = RecordSource()

    def citation(self) -> Citation:
        return Citation.of(self.stored, *self.source)


class Texts:
    """Loads the texts of one search, and keeps those that a later stage is likely to want again."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self.load = lru_cache(maxsize=64)(partial(_load, cache))

    def passage(self, candidate: Candidate) -> str:
        """Returns the passage that a candidate matched in."""
        return readable(passage_at(self.load(candidate.occurrence).text, candidate.start))

    def place(self, event: int) -> Place:
        """Returns where an event stood in its source."""
        position = self._cache.table(Events).position(event)
        location = self._cache.table(Chunks).locate(position.chunk)
        record = Record(b"", position.start, position.line)
        if location.spans:  # The catalog knows a line; only the chunk knows a pointer.
            record = self._cache.chunk(location.blob, location.spans).record_at(position.start)
        return Place(location.conversation, *location.cite(record))


def _load(cache: Cache, occurrence: Occurrence) -> Loaded:
    """Loads a text.

    It is no method, since caching one would form a cycle that keeps every text until Python next collects.
    """
    if occurrence.event is not None:
        return _load_event(cache, occurrence.event)
    data = cache.repository.artifact(occurrence.artifact or "", cache.contents)
    if data is None:
        raise StoreDamaged(f"The artifact {occurrence.artifact} is missing.")
    return Loaded(occurrence.artifact or "", data, data)


def _load_event(cache: Cache, event: int) -> Loaded:
    position = cache.table(Events).position(event)
    location = cache.table(Chunks).locate(position.chunk)
    record = cache.chunk(location.blob, location.spans).record_at(position.start, position.line)
    texts = [event.text.encode() for event in parser(location.agent)(record).events]
    offset = sum(len(text) + len(EVENT_SEPARATOR) for text in texts[: position.number])
    return Loaded(content_id(record.data), record.data, texts[position.number], offset, location.cite(record))
