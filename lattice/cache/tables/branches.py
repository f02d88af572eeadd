"""The table of each record's place in the tree of turns, from which events are marked as abandoned."""

import zlib
from collections.abc import Mapping
from functools import lru_cache

from blake3 import blake3
from msgspec import Struct, msgpack
from msgspec.structs import replace

from lattice.cache.failures import CacheDamaged
from lattice.cache.tables.table import Table
from lattice.sources.model import TreePlace

_ID_BYTES = 7
"""Enough that two records of one log do not share a short id, even among millions."""


class ChunkPlaces(Struct, array_like=True, gc=False):
    """Two lists with an item for each record of a chunk: its offset there, and its place."""

    starts: list[int] = []
    places: list[TreePlace] = []


class Branches(Table):
    """One new record can undo turns anywhere before it, or bring them back, so a log that grows needs all.

    Most logs never grow once they are stored. A chunk gets its row when its log first does.
    """

    name = "branches"
    schema = """
        CREATE TABLE branches (chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE, places BLOB);
    """
    in_project = None

    def add(self, chunks: Mapping[int, ChunkPlaces]) -> None:
        """Stores places by the ids of their chunks, compressed, since each id comes again as a parent."""
        for chunk, each in chunks.items():
            packed = msgpack.encode(ChunkPlaces(each.starts, list(map(_with_short_ids, each.places))))
            self.db.execute("INSERT INTO branches VALUES (?, ?)", (chunk, zlib.compress(packed, 1)))

    def of_version(self, slot: int) -> dict[int, ChunkPlaces]:
        """Returns the places that are stored for a version's chunks, in reading order."""
        query = """
            SELECT c.id, b.places FROM chunks c JOIN branches b ON b.chunk = c.id
            WHERE c.slot = ? ORDER BY c.name
        """
        return {chunk: _unpacked(packed) for chunk, packed in self.db.execute(query, (slot,))}

    def chunks_without_row(self, slot: int) -> set[int]:
        query = "SELECT id FROM chunks WHERE slot = ? AND id NOT IN (SELECT chunk FROM branches)"
        return set(self.column(query, (slot,)))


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


def _unpacked(packed: bytes) -> ChunkPlaces:
    try:
        return msgpack.decode(zlib.decompress(packed), type=ChunkPlaces)
    except zlib.error as error:
        raise CacheDamaged(f"The catalog cannot be read: {error}.") from error
