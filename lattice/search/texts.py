"""Reads a candidate's bytes back from the store. The cache holds none of them."""

from functools import lru_cache, partial

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.occurrences import Occurrence
from lattice.citations import Citation
from lattice.errors import StoreDamaged
from lattice.search.results import Place
from lattice.sources.registry import parser
from lattice.text.passages import EVENT_SEPARATOR
from objects_format.framing import Record
from objects_format.ids import content_id


class Loaded(Struct, frozen=True):
    """A record's or artifact's bytes, and the event's `text`, which is at `offset` in what `show` gives."""

    id: str
    stored: bytes
    text: bytes
    offset: int = 0
    source: tuple[str | None, int | None, str | None] = (None, None, None)

    def citation(self) -> Citation:
        return Citation.of(self.stored, *self.source)


class Texts:
    """Lives for one search, during which it reads nothing twice."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self.load = lru_cache(maxsize=64)(partial(_load, cache))

    def place(self, event: int) -> Place:
        location, start, line, _ = self._cache.catalog.locate_event(event)
        record = Record(b"", start, line)  # The catalog knows a line; only the chunk knows a pointer.
        if location.spans:
            record = self._cache.chunk(location.blob, location.spans).record_at(start)
        return Place(location.conversation, *location.cite(record))


def _load(cache: Cache, occurrence: Occurrence) -> Loaded:
    """Not a method: a cycle through `Texts` would hold every search's texts until Python next collects."""
    if occurrence.event is not None:
        return _load_event(cache, occurrence.event)
    data = cache.repository.artifact(occurrence.artifact or "", cache.contents)
    if data is None:
        raise StoreDamaged(f"The artifact {occurrence.artifact} is missing.")
    return Loaded(occurrence.artifact or "", data, data)


def _load_event(cache: Cache, event: int) -> Loaded:
    location, start, line, number = cache.catalog.locate_event(event)
    record = cache.chunk(location.blob, location.spans).record_at(start, line)
    texts = [event.text.encode() for event in parser(location.agent)(record).events]
    offset = sum(len(text) + len(EVENT_SEPARATOR) for text in texts[:number])
    return Loaded(content_id(record.data), record.data, texts[number], offset, location.cite(record))
