"""The table of tool results in logs, which links an observation to the place where its agent saw it."""

from msgspec import Struct

from lattice.cache.parsed import ParsedChunk, name_key
from lattice.cache.tables.chunks import RecordPosition
from lattice.cache.tables.events import Events
from lattice.cache.tables.observations import WITH_ARTIFACTS, call_key
from lattice.cache.tables.table import AddedChunk, ChunkTable

LINKED_ARTIFACTS = f"""
    {WITH_ARTIFACTS}
    LEFT JOIN results r ON r.name IN (o.receipt, o.call)
    LEFT JOIN versions v ON v.slot = ifnull(r.slot, (
        SELECT slot FROM versions WHERE session = o.session
        ORDER BY parent IS NOT NULL, conversation, age LIMIT 1
    ))
"""
"""An observation belongs to each log that has its receipt or its call, or else to its session's main log."""

BEST_LINK_FIRST = """
    v.slot IS NULL, o.time DESC, o.id, r.name IS NOT o.receipt, v.conversation, v.age, r.next_message, r.start
"""
"""Prefers an observation whose log is stored, then the newest, then a receipt to a call."""


class ExtractedResult(Struct, array_like=True, gc=False):
    """A tool result. `receipts` are the observations that it names in place of an output."""

    call: str | None
    receipts: list[str]
    start: int
    line: int | None
    messages_before: int


class ResultRow(Struct, gc=False):
    """`name` is the key of the observation that a receipt stands for, or else the result's `call_key`."""

    name: int
    start: int
    line: int | None
    next_message: int


class Link(Struct, frozen=True):
    """An observation, and the conversation that saw it if that is stored."""

    observation: str
    conversation: str | None
    agent: str | None


class Results(ChunkTable[ExtractedResult]):
    name = "results"
    schema = """
        CREATE TABLE results (
            name INTEGER, slot INTEGER, chunk INTEGER REFERENCES chunks ON DELETE CASCADE, start INTEGER,
            line INTEGER, next_message INTEGER
        );
        CREATE INDEX results_by_name ON results (name);
        CREATE INDEX results_by_chunk ON results (chunk);
    """
    in_project = "+slot IN (SELECT slot FROM temp.versions)"
    extracted_type = ExtractedResult

    @staticmethod
    def extract(chunk: ParsedChunk) -> list[ExtractedResult]:
        from lattice.cache.receipts import find_receipts  # Here, since it would add 3 ms to every search.

        results = []
        messages = 0
        for parsed in chunk.events:
            event, record = parsed.event, parsed.record
            if parsed.is_message:
                messages += 1
            elif event.kind == "tool_result":
                receipts = [receipt.observation for receipt in find_receipts(event.text)]
                results.append(ExtractedResult(event.call, receipts, record.start, record.line, messages))
        return results

    def add_chunk(self, chunk: AddedChunk, extracted: list[ExtractedResult]) -> None:
        first_message = Events(self.db).first_message(chunk.id)
        rows = []
        for result in extracted:
            next_message = first_message + result.messages_before
            names: list[int | None] = [*map(name_key, result.receipts)]
            names = names or [call_key(chunk.session, result.call)]
            rows += [ResultRow(name, result.start, result.line, next_message) for name in names if name]
        self.insert(rows, slot=chunk.slot, chunk=chunk.id)

    def link(self, artifact: str, observation: str | None = None) -> Link:
        """Returns an artifact's observation with its conversation: the one given, or the one search cites."""
        clauses = f"""
            FROM {LINKED_ARTIFACTS} WHERE a.id = ? AND o.id = ifnull(?, o.id)
            ORDER BY {BEST_LINK_FIRST} LIMIT 1
        """
        return self.select(Link, clauses, (artifact, observation), observation="o.id", agent="v.agent")[0]

    def position(self, link: Link) -> RecordPosition | None:
        """Returns the record that has the observation's receipt or result, if its conversation has one."""
        clauses = f"""
            FROM observations o JOIN results r ON r.name IN (o.receipt, o.call)
            JOIN versions v ON v.slot = r.slot
            WHERE o.id = ? AND v.conversation = ? ORDER BY {BEST_LINK_FIRST} LIMIT 1
        """
        found = self.select(RecordPosition, clauses, (link.observation, link.conversation), line="r.line")
        return found[0] if found else None
