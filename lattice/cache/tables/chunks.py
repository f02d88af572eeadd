"""The table of chunks: where each version's records are stored, and how they are cited."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from lattice.cache.tables.ids import packed_record_ids
from lattice.cache.tables.table import Parameters, Table, json_list
from lattice.git.refs import ObjectId
from objects_format.framing import Record

_WITH_VERSIONS = "FROM chunks c JOIN versions v ON v.slot = c.slot"


class ChunkRow(Struct, frozen=True):
    """A chunk of the version in `slot`. Names sort in reading order.

    `derived` is the chunk's index in the snapshot, or None if another release's deriving code made it.
    """

    slot: int
    name: str
    blob: ObjectId
    spans: ObjectId | None
    derived: ObjectId | None
    size: int
    first_line: int


class ListedChunk(ChunkRow, frozen=True):
    """A chunk with its id in the catalog, and with what is needed to parse it."""

    id: int
    agent: str
    session: str | None


class RecordSource(NamedTuple):
    """Where a record stood in the file that it was read from."""

    path: str | None = None
    line: int | None = None
    pointer: str | None = None


class Location(Struct, frozen=True):
    """A chunk, and how its conversation is cited."""

    conversation: str
    version: str
    agent: str
    path: str
    pointer: str
    line: int
    chunk: str
    blob: ObjectId
    spans: ObjectId | None
    first_line: int
    is_subagent: bool

    def cite(self, record: Record) -> RecordSource:
        """Returns where one of the chunk's records came from."""
        if record.file and self.path:
            # The record is in a sidecar beside the log, whose path may be another system's.
            folder = self.path[: max(self.path.rfind("/"), self.path.rfind("\\")) + 1]
            return RecordSource(folder + record.file, None, record.pointer)
        line = (self.line or None) if record.line is None else self.first_line + record.line
        pointer = None if record.pointer is None else self.pointer + record.pointer
        return RecordSource(self.path or None, line, pointer)


class RecordPosition(Struct, frozen=True):
    """Where a record is stored: the id of its chunk, and its offset and line within the chunk."""

    chunk: int
    start: int
    line: int | None


class Chunks(Table):
    name = "chunks"
    # Ids are never used again, so a lazy table need only remember the last id that it has read.
    # `records` has the start of each record's id. Scanning those is quick, and an index of them would be
    # a sixth of the catalog.
    schema = """
        CREATE TABLE chunks (
            id INTEGER PRIMARY KEY AUTOINCREMENT, slot INTEGER REFERENCES versions, name TEXT, blob BLOB,
            spans BLOB, derived BLOB, size INTEGER, first_line INTEGER, records BLOB
        );
        CREATE INDEX chunks_by_slot ON chunks (slot);
    """
    in_project = "+slot IN (SELECT slot FROM temp.versions)"

    def add(self, chunk: ChunkRow, record_ids: bytes) -> int:
        """Stores a chunk with its `packed_record_ids`, and returns its id."""
        self.insert([chunk], records=record_ids)
        return int(self.value("SELECT last_insert_rowid()"))

    def remove_from(self, first: ChunkRow) -> None:
        """Removes a chunk and those that follow it in its version."""
        self.db.execute("DELETE FROM chunks WHERE slot = ? AND name >= ?", (first.slot, first.name))

    def of_version(self, slot: int) -> list[ChunkRow]:
        return self.select(ChunkRow, "FROM chunks WHERE slot = ? ORDER BY name", (slot,))

    def added_after(self, chunk: int) -> list[ListedChunk]:
        """Returns the chunks with a higher id, in the order in which they were added."""
        return self._listed("c.id > ?", (chunk,))

    def with_ids(self, chunks: Iterable[int]) -> list[ListedChunk]:
        return self._listed("c.id IN (SELECT value FROM json_each(?))", (json_list(chunks),))

    def of_session(self, session: str) -> list[ListedChunk]:
        return self._listed("v.session = ?", (session,))

    def _listed(self, condition: str, parameters: Parameters) -> list[ListedChunk]:
        clauses = f"{_WITH_VERSIONS} WHERE {condition} ORDER BY c.id"
        return self.select(ListedChunk, clauses, parameters, slot="c.slot")

    def locate(self, chunk: int) -> Location:
        return self._locations("c.id = ?", (chunk,))[0]

    def locate_records(self, prefix: str) -> list[Location]:
        """Returns the chunks that may hold a record whose id begins with `prefix`."""
        return self._locations("instr(c.records, ?)", (packed_record_ids([prefix]),))

    def holding(self, conversation: str, record_id: str) -> int | None:
        """Returns the id of a conversation's first chunk that may hold a record, newer versions first."""
        query = f"""
            SELECT c.id {_WITH_VERSIONS} WHERE v.conversation = ? AND instr(c.records, ?)
            ORDER BY v.age, c.name LIMIT 1
        """
        chunk: int | None = self.value(query, (conversation, packed_record_ids([record_id])))
        return chunk

    def _locations(self, condition: str, parameters: Parameters) -> list[Location]:
        clauses = f"{_WITH_VERSIONS} WHERE {condition} ORDER BY v.conversation, v.age, c.name"
        return self.select(Location, clauses, parameters, chunk="c.name")
