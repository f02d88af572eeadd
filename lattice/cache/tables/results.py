"""The table of tool results in logs, which links an observation to the place where its agent saw it."""

from msgspec import Struct

from lattice.cache.parsed import ParsedChunk, name_key
from lattice.cache.tables import ids
from lattice.cache.tables.chunks import RecordPosition
from lattice.cache.tables.events import Events
from lattice.cache.tables.observations import WITH_ARTIFACTS, Observations, call_key
from lattice.cache.tables.table import AddedChunk, ChunkTable

_SLOT = ids.sql_slot_of("r.event")

LINKED_ARTIFACTS = f"""
    {WITH_ARTIFACTS}
    LEFT JOIN results r ON r.name IN (o.receipt, o.call)
    LEFT JOIN versions v ON v.slot = ifnull({_SLOT}, (
        SELECT slot FROM versions WHERE session = o.session
        ORDER BY parent IS NOT NULL, conversation, age LIMIT 1
    ))
"""
"""An observation belongs to each log that has its receipt or its call, or else to its session's main log."""

BEST_LINK_FIRST = "v.slot IS NULL, o.time DESC, o.id, r.name IS NOT o.receipt, v.conversation, v.age, r.event"
"""Prefers an observation whose log is stored, then the newest, then a receipt to a call."""


class ExtractedResult(Struct, array_like=True, gc=False):
    """A tool result. `receipts` are the observations that it names in place of an output."""

    call: str | None
    receipts: list[str]


class Link(Struct, frozen=True):
    """An observation, and the conversation that saw it if that is stored."""

    observation: str
    conversation: str | None
    agent: str | None


class Results(ChunkTable[ExtractedResult]):
    """`name` is the key of the observation that a receipt stands for, or else the result's `call_key`.

    Most logs are of sessions with no observation. Their calls get rows only once the first one comes.
    """

    name = "results"
    schema = """
        CREATE TABLE results (event INTEGER, name INTEGER, PRIMARY KEY (event, name)) WITHOUT ROWID;
        CREATE INDEX results_by_name ON results (name);
        CREATE TRIGGER remove_results AFTER DELETE ON event_ranges BEGIN
            DELETE FROM results WHERE event >= old.first_other AND event < old.end_other;
        END;
    """
    in_project = f"{ids.sql_slot_of('event')} IN (SELECT slot FROM temp.versions)"
    extracted_type = ExtractedResult

    @staticmethod
    def extract(chunk: ParsedChunk) -> list[ExtractedResult]:
        from lattice.cache.receipts import find_receipts  # Here, since it would add 3 ms to every search.

        return [
            ExtractedResult(event.call, [receipt.observation for receipt in find_receipts(event.text)])
            for event in (parsed.event for parsed in chunk.events)
            if event.kind == "tool_result"
        ]

    def add_chunk(self, chunk: AddedChunk, extracted: list[ExtractedResult]) -> None:
        is_observed = Observations(self.db).has_session(chunk.session)
        if not any(is_observed or result.receipts for result in extracted):
            return
        rows = []
        for event, result in zip(Events(self.db).tool_results(chunk.id), extracted, strict=True):
            if result.receipts:
                rows += [(event, name_key(observation)) for observation in result.receipts]
            elif is_observed and (call := call_key(chunk.session, result.call)):
                rows.append((event, call))
        self.db.executemany("INSERT OR IGNORE INTO results VALUES (?, ?)", rows)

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
            JOIN events e ON e.id = r.event JOIN versions v ON v.slot = {_SLOT}
            WHERE o.id = ? AND v.conversation = ? ORDER BY {BEST_LINK_FIRST} LIMIT 1
        """
        found = self.select(RecordPosition, clauses, (link.observation, link.conversation), line="e.line")
        return found[0] if found else None
