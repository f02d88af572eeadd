"""Reads a candidate's bytes back from the store. The cache holds none of them."""

from functools import lru_cache, partial
from typing import NamedTuple

from lattice.cache.catalog import Location, Occurrence
from lattice.cache.manager import Cache
from lattice.citations import Citation
from lattice.errors import StoreDamaged
from lattice.passages import EVENT_SEPARATOR
from lattice.search.results import Place
from lattice.sources.registry import parser
from lattice.store.versions import read_chunk
from objects_format.framing import Record
from objects_format.ids import content_id


class Loaded(NamedTuple):
    """A record's or artifact's bytes, and the event's `text`, which is at `offset` in what `show` gives."""

    stored: bytes
    text: bytes
    offset: int
    place: Place | None

    @property
    def id(self) -> str:
        return self.place.id if self.place else content_id(self.stored)

    def citation(self) -> Citation:
        place = self.place
        return (
            Citation.of(self.stored, place.path, place.line, place.pointer)
            if place
            else Citation.of(self.stored)
        )


class Texts:
    """Lives for one search, during which it reads nothing twice."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._chunk = lru_cache(maxsize=16)(partial(read_chunk, cache.repository.objects))
        self.load = lru_cache(maxsize=64)(self._load)

    def _load(self, occurrence: Occurrence) -> Loaded:
        if occurrence.event is not None:
            return self._load_event(occurrence.event)
        data = self._cache.repository.artifact(occurrence.artifact or "", self._cache.contents)
        if data is None:
            raise StoreDamaged(f"The artifact {occurrence.artifact} is missing.")
        return Loaded(data, data, 0, None)

    def _load_event(self, event: int) -> Loaded:
        location, record, number = self._record(event)
        texts = [event.text.encode() for event in parser(location.agent)(record).events]
        offset = sum(len(text) + len(EVENT_SEPARATOR) for text in texts[:number])
        return Loaded(record.data, texts[number], offset, _place(location, record))

    def place(self, event: int) -> Place:
        return _place(*self._record(event)[:2])

    def _record(self, event: int) -> tuple[Location, Record, int]:
        location, start, number = self._cache.catalog.locate_event(event)
        return location, self._chunk(location.blob, location.spans).record_at(start), number


def _place(location: Location, record: Record) -> Place:
    return Place(content_id(record.data), location.conversation, *location.cite(record))
