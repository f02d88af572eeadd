"""The table of each record's place in the tree of turns, from which events are marked as abandoned."""

import zlib
from collections.abc import Callable
from functools import lru_cache

from blake3 import blake3
from msgspec import Struct, msgpack
from msgspec.structs import replace

from lattice.cache.failures import CacheDamaged
from lattice.cache.parsed import ParsedChunk
from lattice.cache.tables import ids
from lattice.cache.tables.events import IN_VERSION, WITH_VERSIONS
from lattice.cache.tables.table import ChunkTable
from lattice.sources.branches import abandoned_positions, place_of
from lattice.sources.model import TreePlace

_ID_BYTES = 7
"""Enough that two records of one log do not share a short id, even among millions."""


class ChunkPlaces(Struct, array_like=True, gc=False):
    """Two encoded lists with an item for each record of a chunk: its offset there, and its `TreePlace`.

    The places have short ids, and are compressed, since each id comes again as a parent.
    """

    starts: bytes
    places: bytes


class Branches(ChunkTable[ChunkPlaces]):
    """A row for each chunk, since one new record can undo turns anywhere before it, or bring them back."""

    name = "branches"
    schema = """
        CREATE TABLE branches (
            chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE, starts BLOB, places BLOB
        );
    """
    in_project = None
    extracted_type = ChunkPlaces

    @staticmethod
    def extract(chunk: ParsedChunk) -> list[ChunkPlaces]:
        starts = [record.start for record in chunk.index.records]
        places = [_with_short_ids(place_of(parsed)) for parsed in chunk.parses]
        return [ChunkPlaces(msgpack.encode(starts), zlib.compress(msgpack.encode(places), 1))]

    def mark_abandoned(self, slot: int) -> None:
        """Sets `abandoned` on the events of a version, once all its chunks are in."""
        in_version = ids.sql_is_in_slot("id", ":slot")
        self.db.execute(f"UPDATE events SET abandoned = 0 WHERE abandoned AND {in_version}", {"slot": slot})
        if records := self._abandoned_records(slot):
            events = self.db.execute(
                f"SELECT id, chunk, start FROM events WHERE {in_version}", {"slot": slot}
            )
            marked = [(event,) for event, chunk, start in events if (chunk, start) in records]
            self.db.executemany("UPDATE events SET abandoned = 1 WHERE id = ?", marked)

    def _abandoned_records(self, slot: int) -> set[tuple[int, int]]:
        """Returns the chunk and the offset of each abandoned record of a version."""
        query = """
            SELECT b.chunk, b.starts, b.places FROM chunks c JOIN branches b ON b.chunk = c.id
            WHERE c.slot = ? ORDER BY c.name
        """
        rows = self.db.execute(query, (slot,)).fetchall()
        places = [place for _, _, packed in rows for place in _unpacked(packed)]
        positions = abandoned_positions(places)
        if not positions:
            return set()
        records = [(chunk, start) for chunk, starts, _ in rows for start in msgpack.decode(starts)]
        return {records[position] for position in positions}

    def abandoned_in(self, conversation: str, version: str) -> Callable[[str], bool]:
        """Returns a test of whether a version's record, given by its id, is abandoned."""
        query = f"""
            SELECT e.record FROM {WITH_VERSIONS}
            WHERE v.conversation = ? AND v.version = ? AND {IN_VERSION} AND e.abandoned
        """
        numbers = set(self.column(query, (conversation, version)))
        return lambda record_id: ids.record_number(record_id) in numbers


def _with_short_ids(place: TreePlace) -> TreePlace:
    """Returns a place with hashes for its ids, which are only ever compared. That halves the table."""
    return replace(
        place,
        id=place.id and _short_id(place.id),
        parent_id=place.parent_id and _short_id(place.parent_id),
        current_id=place.current_id and _short_id(place.current_id),
        rewinds_to=place.rewinds_to and _short_id(place.rewinds_to),
    )


@lru_cache(maxsize=16)  # A record's parent is mostly the record before it.
def _short_id(name: str) -> str:
    return blake3(name.encode()).hexdigest(_ID_BYTES)


def _unpacked(places: bytes) -> list[TreePlace]:
    try:
        return msgpack.decode(zlib.decompress(places), type=list[TreePlace])
    except zlib.error as error:
        raise CacheDamaged(f"The catalog cannot be read: {error}.") from error
