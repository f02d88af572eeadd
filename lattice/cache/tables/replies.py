"""The table of what logs say about the model's replies, repeats and all. `counting` counts each once."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from blake3 import blake3
from msgspec import Struct

from lattice.cache.parsed import ParsedChunk
from lattice.cache.tables.table import AddedChunk, ChunkTable, json_list
from objects_format.derived import IndexedRecord

if TYPE_CHECKING:
    from lattice.sources.details import TokenUsage

_CHUNKS_OF_SLOT = "(SELECT id FROM main.chunks WHERE slot = ?1)"


class ReplyRow(Struct, array_like=True, gc=False):
    """A reply as the record at `start` reports it. With no `key`, the record only sets a model or a fork.

    Rows with one `key` are one reply: in any log, or with `is_local` only in a log and its forks.
    """

    start: int
    time: int | None
    model: str | None
    forked_from: str | None = None
    key: int | None = None
    is_local: bool = True
    is_running_total: bool = False
    input: int = 0
    output: int = 0
    cache_write: int = 0
    cache_read: int = 0


class StoredReply(ReplyRow, gc=False):
    chunk: int = 0


class Copy(Struct, gc=False):
    """Another conversation's report of the reply `key`."""

    conversation: str
    key: int
    input: int
    output: int
    cache_write: int
    cache_read: int


class Replies(ChunkTable[ReplyRow]):
    name = "replies"
    schema = """
        CREATE TABLE replies (
            chunk INTEGER REFERENCES chunks ON DELETE CASCADE, slot INTEGER, start INTEGER, time INTEGER,
            model TEXT, forked_from TEXT, key INTEGER, is_local INTEGER, is_running_total INTEGER,
            input INTEGER, output INTEGER, cache_write INTEGER, cache_read INTEGER
        );
        CREATE INDEX replies_by_chunk ON replies (chunk);
        CREATE INDEX replies_by_key ON replies (key, slot) WHERE NOT is_local;
        CREATE INDEX replies_of_forks ON replies (slot, forked_from) WHERE forked_from IS NOT NULL;
    """
    in_project = None
    extracted_type = ReplyRow
    is_lazy = True

    @staticmethod
    def extract(chunk: ParsedChunk) -> list[ReplyRow]:
        rows: list[ReplyRow] = []
        time = None
        for record, details in zip(chunk.index.records, chunk.details, strict=True):
            time = next((event.time for event in record.events if event.time is not None), time)
            if details.model or details.forked_from:
                rows.append(ReplyRow(record.start, time, details.model, details.forked_from))
            if details.usage:
                _append(rows, _row(details.usage, record, time))
        return rows

    def add_chunk(self, chunk: AddedChunk, extracted: list[ReplyRow]) -> None:
        self.insert(extracted, chunk=chunk.id, slot=chunk.slot)

    def of_version(self, slot: int) -> list[StoredReply]:
        """Returns a version's rows in reading order."""
        clauses = f"FROM replies WHERE chunk IN {_CHUNKS_OF_SLOT} ORDER BY chunk, rowid"
        return self.select(StoredReply, clauses, (slot,))

    def copies(self, slot: int, relatives: Iterable[str]) -> list[Copy]:
        """Returns other versions' reports of a version's replies, and all those of its `relatives`."""
        versions = "JOIN main.versions v ON v.slot = r.slot"
        same_key = f"""
            FROM replies r {versions} WHERE NOT r.is_local AND r.slot != ?1
            AND r.key IN (SELECT key FROM replies WHERE chunk IN {_CHUNKS_OF_SLOT})
        """
        related = """
            FROM main.versions v JOIN main.chunks c USING (slot) JOIN replies r ON r.chunk = c.id
            WHERE v.conversation IN (SELECT value FROM json_each(?)) AND r.key IS NOT NULL
        """
        return self.select(Copy, same_key, (slot,)) + self.select(Copy, related, (json_list(relatives),))

    def forks(self) -> list[tuple[str, str]]:
        """Returns each conversation that is a fork, with the agent's id of the session that it copies."""
        query = """
            SELECT DISTINCT v.conversation, r.forked_from FROM replies r JOIN main.versions v USING (slot)
            WHERE r.forked_from IS NOT NULL
        """
        return self.db.execute(query).fetchall()


def _row(usage: "TokenUsage", record: IndexedRecord, time: int | None) -> ReplyRow:
    counts = (usage.input, usage.output, usage.cache_write, usage.cache_read)
    name = None if usage.is_running_total else usage.reply
    stand_in = str(counts) if usage.is_running_total else f"{record.id} {record.start}"
    key = int.from_bytes(blake3((name or stand_in).encode(errors="replace")).digest(8), signed=True)
    is_local = usage.is_reply_local or not name
    return ReplyRow(record.start, time, usage.model, None, key, is_local, usage.is_running_total, *counts)


def _append(rows: list[ReplyRow], row: ReplyRow) -> None:
    """Adds a row, in place of the last if that is the same reply, as when each block has a line."""
    if rows and rows[-1].key == row.key:
        last = rows.pop()
        row.time, row.model = last.time or row.time, row.model or last.model
        raise_counts(row, last)
    rows.append(row)


def raise_counts(reply: ReplyRow, other: ReplyRow | Copy) -> None:
    """Gives a reply the larger of two reports of each count, since a log may catch it half written."""
    reply.input = max(reply.input, other.input)
    reply.output = max(reply.output, other.output)
    reply.cache_write = max(reply.cache_write, other.cache_write)
    reply.cache_read = max(reply.cache_read, other.cache_read)
