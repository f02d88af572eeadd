"""The catalog, on SQLite: where each text occurs, and what the store holds. This module only reads."""

import sqlite3
from collections.abc import Collection, Iterable
from itertools import dropwhile, islice, starmap
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from lattice.cache.schema import OTHER_LANE, SLOT_BITS, record_list, record_number
from lattice.git.refs import ObjectId
from objects_format.framing import Record

TimeRange = tuple[int, int]
"""From the first time up to, but without, the second."""


class CacheState(Struct, frozen=True):
    """What the cache reflects: a commit and its tree, and a digest of the pending entries' names."""

    signature: str
    head: ObjectId | None
    tree: ObjectId | None
    pending: str
    passages: int


class Filters(Struct, frozen=True):
    role: str | None = None
    kind: str | None = None
    agent: str | None = None
    tool: str | None = None
    conversation: str | None = None
    since: int | None = None
    until: int | None = None


class Occurrence(Struct, frozen=True, gc=False):
    """A text in one place: the event `event` of a conversation, or an observation of `artifact`."""

    key: int
    event: int | None
    artifact: str | None
    conversation: str | None
    agent: str | None
    role: str
    kind: str
    time: int | None
    tool: str | None
    length: int
    asks: bool
    name: str | None
    fact: str | None
    next_message: int | None
    is_prose: bool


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

    def cite(self, record: Record) -> tuple[str | None, int | None, str | None]:
        """The path, line and pointer of one of the chunk's records."""
        path = self.path or None
        if record.file and path:
            return path[: max(path.rfind("/"), path.rfind("\\")) + 1] + record.file, None, record.pointer
        line = self.line or None if record.line is None else self.first_line + record.line
        return path, line, None if record.pointer is None else self.pointer + record.pointer


class Link(Struct, frozen=True):
    """An observation, and the conversation that saw it if that is stored."""

    observation: str
    conversation: str | None
    agent: str | None


class ConversationRow(Struct, frozen=True):
    id: str
    agent: str
    title: str
    events: int
    start: int | None
    end: int | None
    versions: int
    parent: str | None
    sources: str


_EVENTS = f"events e JOIN versions v ON v.slot = e.id >> {SLOT_BITS}"
_ARTIFACTS = "artifacts a JOIN observations o ON o.artifact = a.id"
# An observation belongs to each log that has its receipt or its call, or else to its session's main log.
_LINKED_ARTIFACTS = f"""{_ARTIFACTS}
    LEFT JOIN results r ON r.name IN (o.id, o.call)
    LEFT JOIN versions v ON v.slot = ifnull(r.slot, (
        SELECT slot FROM versions WHERE session = o.session
        ORDER BY parent IS NOT NULL, conversation, age LIMIT 1
    ))
"""
_BEST_LINK = "v.slot IS NULL, o.time DESC, o.id, r.name IS NOT o.id, v.conversation, v.age, r.turn, r.start"
_EVENT_OCCURRENCES = f"""
    SELECT e.key, e.id, NULL, v.conversation, v.agent, s.role, s.kind, e.time, e.tool,
        e.length, e.asks, e.name, e.fact, (v.slot << {SLOT_BITS}) + e.turn, s.prose
    FROM {_EVENTS} JOIN sorts s ON s.id = e.sort
"""
_ARTIFACT_OCCURRENCES = f"""
    SELECT a.key, NULL, a.id, v.conversation, ifnull(v.agent, o.agent), 'tool', 'artifact', o.time, o.tool,
        a.size, 0, NULL, NULL, (v.slot << {SLOT_BITS}) + r.turn, 0
    FROM {_LINKED_ARTIFACTS}
"""
_LOCATION = """
    v.conversation, v.version, v.agent, v.path, v.pointer, v.line, c.name, c.blob, c.spans, c.first_line
"""
_CHUNKS = "chunks c JOIN versions v ON v.slot = c.slot"
# Slots depend on the order of adding, so an event's id may break a tie only within one version.
_EARLIEST = "e.echo, e.time IS NULL, e.time, v.conversation, v.age, e.id"
_LISTED = "(SELECT value FROM json_each(:listed))"
_IN_SLOT = f"e.id BETWEEN v.slot << {SLOT_BITS} AND ((v.slot + 1) << {SLOT_BITS}) - 1"
_IN_CHUNK = """(
    e.id >= c.first_prose AND e.id < c.end_prose OR e.id >= c.first_other AND e.id < c.end_other
)"""

# How each filter reads for an event, and for an observation.
_CONDITIONS = {
    "role": ("e.sort IN (SELECT id FROM sorts WHERE role = :role)", "'tool' = :role"),
    "kind": ("e.sort IN (SELECT id FROM sorts WHERE kind = :kind)", "'artifact' = :kind"),
    "agent": ("v.agent = :agent", "ifnull(v.agent, o.agent) = :agent"),
    "tool": ("e.tool = :tool COLLATE NOCASE", "o.tool = :tool COLLATE NOCASE"),
    "conversation": (f"v.conversation = :conversation AND {_IN_SLOT}", "v.conversation = :conversation"),
    "since": ("e.time >= :since", "o.time >= :since"),
    "until": ("e.time < :until", "o.time < :until"),
}


def _where(filters: Filters) -> tuple[str, str, dict[str, Any]]:
    """The condition on events, the one on observations, and their parameters."""
    values = msgspec.structs.asdict(filters)
    active = [("1", "1"), *(_CONDITIONS[name] for name, value in values.items() if value is not None)]
    return " AND ".join(pair[0] for pair in active), " AND ".join(pair[1] for pair in active), values


def _listed(values: Iterable[int]) -> dict[str, str]:
    return {"listed": msgspec.json.encode(list(values)).decode()}


class Catalog:
    def __init__(self, path: Path) -> None:
        self.db = sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=30)
        self.db.execute("PRAGMA cache_size = -24000")  # KiB, taken only as pages are read.
        self.db.execute("PRAGMA temp_store = MEMORY")  # Reading must work on a full disk.
        self._vectors: tuple[CacheState | None, list[tuple[int, int]], bytes] = (None, [], b"")

    def state(self) -> CacheState:
        row = self.db.execute("SELECT * FROM state").fetchone()
        if row is None:
            raise sqlite3.DatabaseError("the catalog has no state")
        return CacheState(*row)

    @property
    def is_confined(self) -> bool:
        """Whether only one project shows; see `scope`."""
        query = "SELECT 1 FROM sqlite_temp_master WHERE name = 'versions'"
        return self.db.execute(query).fetchone() is not None

    def damage(self) -> list[str]:
        return [message for (message,) in self.db.execute("SELECT message FROM damage ORDER BY 1")]

    def keys_passing(self, filters: Filters, limit: int) -> set[int] | None:
        """The texts with an occurrence that passes, or None if there are more than `limit` occurrences."""
        events, observations, values = _where(filters)
        if self.is_confined:
            events += f" AND {_IN_SLOT}"  # So that other projects' events are not even read.
        query = f"""
            SELECT e.key FROM {_EVENTS} WHERE {events}
            UNION ALL SELECT a.key FROM {_LINKED_ARTIFACTS} WHERE {observations} LIMIT {limit + 1}
        """
        rows = self.db.execute(query, values).fetchall()
        return {key for (key,) in rows} if len(rows) <= limit else None

    def first_occurrences(
        self, keys: Collection[int], filters: Filters, prefer: TimeRange | None
    ) -> dict[int, Occurrence]:
        """For each text, the occurrence to cite: its earliest that passes, one in `prefer` if there is any.

        An output that is also in a conversation is cited there, since that has a file and a line.
        """
        events, observations, values = _where(filters)
        values |= dict(zip(("start", "end"), prefer or (0, 0), strict=True))
        said = f"""
            {_EVENT_OCCURRENCES} WHERE e.id IN (
                SELECT (
                    SELECT e.id FROM {_EVENTS} WHERE e.key = value AND {events}
                    ORDER BY ifnull(e.time >= :start AND e.time < :end, 0) DESC, {_EARLIEST} LIMIT 1
                ) FROM json_each(:listed)
            )
        """
        seen = f"{_ARTIFACT_OCCURRENCES} WHERE a.key IN {_LISTED} AND {observations} ORDER BY {_BEST_LINK}"
        found: dict[int, Occurrence] = {}
        for query in (said, seen):
            if wanted := [key for key in keys if key not in found]:
                for row in self.db.execute(query, values | _listed(wanted)):
                    found.setdefault(row[0], Occurrence(*row))
        return found

    def events(self, ids: Collection[int], filters: Filters) -> list[Occurrence]:
        if not ids:
            return []
        events, _, values = _where(filters)
        query = f"{_EVENT_OCCURRENCES} WHERE e.id IN {_LISTED} AND {events} ORDER BY {_EARLIEST}"
        return [Occurrence(*row) for row in self.db.execute(query, values | _listed(ids))]

    def messages_in_run(self, conversation: str, record_id: str, count: int) -> dict[int, int]:
        """The prose among `count` events of one chunk, from a record on: each event with its text's key."""
        query = f"""
            SELECT e.id, e.record, e.key, s.prose FROM (
                SELECT c.* FROM {_CHUNKS} WHERE instr(c.records, ?) AND v.conversation = ?
                ORDER BY v.age, c.name LIMIT 1
            ) c JOIN events e ON {_IN_CHUNK} JOIN sorts s ON s.id = e.sort
            WHERE NOT e.own ORDER BY e.start, e.number
        """
        record = record_number(record_id)
        rows = self.db.execute(query, (record_list([record_id]), conversation))
        run = islice(dropwhile(lambda row: row[1] != record, rows), count)
        return {event: key for event, _, key, is_prose in run if is_prose}

    def newest_of_fact(self, fact: str) -> Occurrence | None:
        """An undated message is as new as the one before it in its conversation, and then later in it."""
        query = f"""
            {_EVENT_OCCURRENCES} JOIN chunks c ON c.id = e.chunk WHERE e.fact = ?
            ORDER BY v.conversation, v.age DESC, c.name, e.start, e.number
        """
        times: dict[str | None, int] = {}
        newest, latest = None, -1
        for found in starmap(Occurrence, self.db.execute(query, (fact,))):
            time = times[found.conversation] = found.time or times.get(found.conversation, 0)
            if time >= latest:
                newest, latest = found, time
        return newest

    def repeats(self, key: int) -> list[int]:
        """An event for each place where a text occurs, earliest first. Echoes yield to originals."""
        query = f"""
            SELECT e.id, v.conversation, e.record, e.number, e.echo FROM {_EVENTS}
            WHERE e.key = ? ORDER BY {_EARLIEST}
        """
        places: dict[tuple[str, int, int], int] = {}
        conversations: set[str] = set()
        for event, conversation, record, number, echo in self.db.execute(query, (key,)):
            if not (echo and conversation in conversations):
                places.setdefault((conversation, record, number), event)
                conversations.add(conversation)
        return list(places.values())

    def replays_of(self, conversation: str) -> set[str]:
        """Conversations with one of its messages, at the same time or too long to be there by chance."""
        query = f"""
            SELECT DISTINCT theirs.conversation FROM versions v
            JOIN events e ON e.id BETWEEN v.slot << {SLOT_BITS} AND (v.slot << {SLOT_BITS}) + {OTHER_LANE - 1}
            JOIN events again ON again.key = e.key AND (again.time = e.time OR e.length >= 200)
            JOIN versions theirs ON theirs.slot = again.id >> {SLOT_BITS}
            WHERE v.conversation = ?
        """
        return {name for (name,) in self.db.execute(query, (conversation,))} - {conversation}

    def observations_of(self, key: int) -> list[str]:
        """Newest first."""
        query = f"SELECT o.id FROM {_ARTIFACTS} WHERE a.key = ? ORDER BY o.time DESC, o.id"
        return [name for (name,) in self.db.execute(query, (key,))]

    def link(self, artifact: str, observation: str | None = None) -> Link:
        """The observation given, or else the one that a search cites, with its conversation."""
        query = f"""
            SELECT o.id, v.conversation, v.agent FROM {_LINKED_ARTIFACTS}
            WHERE a.id = :artifact AND o.id = ifnull(:observation, o.id) ORDER BY {_BEST_LINK}
        """
        return Link(*self.db.execute(query, {"artifact": artifact, "observation": observation}).fetchone())

    def locate_result(self, link: Link) -> tuple[Location, int, int | None] | None:
        """The chunk that has the observation's receipt or result, and that record's offset and line there."""
        query = f"""
            SELECT {_LOCATION}, r.start, r.line FROM observations o
            JOIN results r ON r.name IN (o.id, o.call) JOIN {_CHUNKS} AND c.id = r.chunk
            WHERE o.id = ? AND v.conversation = ? ORDER BY {_BEST_LINK}
        """
        row = self.db.execute(query, (link.observation, link.conversation)).fetchone()
        if row is None:
            return None
        *location, start, line = row
        return Location(*location), start, line

    def event_before(self, conversation: str, time: int) -> int | None:
        """The last event of the newest version that is not after `time`."""
        query = f"""
            SELECT e.id FROM {_EVENTS} JOIN chunks c ON c.id = e.chunk
            WHERE v.conversation = ? AND v.age = 0 AND {_IN_SLOT} AND ifnull(e.time, 0) <= ?
            ORDER BY c.name DESC, e.start DESC
        """
        return next((event for (event,) in self.db.execute(query, (conversation, time))), None)

    def seen_in_same_session(self, artifact_key: int, keys: Collection[int]) -> set[int]:
        """Those of the texts `keys` that are in a log of a session that saw the artifact."""
        query = f"""
            SELECT e.key FROM {_EVENTS} WHERE e.key IN {_LISTED}
            AND +v.session IN (SELECT o.session FROM {_ARTIFACTS} WHERE a.key = :artifact)
        """
        return {key for (key,) in self.db.execute(query, {"artifact": artifact_key} | _listed(keys))}

    def locate_event(self, event: int) -> tuple[Location, int, int | None, int]:
        """Its chunk, its record's offset and line there, and its number among the record's events."""
        query = f"""
            SELECT {_LOCATION}, e.start, e.line, e.number
            FROM {_EVENTS} JOIN chunks c ON c.id = e.chunk WHERE e.id = ?
        """
        *location, start, line, number = self.db.execute(query, (event,)).fetchone()
        return Location(*location), start, line, number

    def locate_records(self, prefix: str) -> list[Location]:
        """The chunks that may hold a record whose id begins so."""
        query = f"""
            SELECT {_LOCATION} FROM {_CHUNKS}
            WHERE instr(c.records, ?) ORDER BY v.conversation, v.age, c.name
        """
        return [Location(*row) for row in self.db.execute(query, (record_list([prefix]),))]

    def ids_beginning(self, table: str, prefix: str) -> list[str]:
        """In `conversations`, `artifacts` or `observations`."""
        query = f"SELECT id FROM {table} WHERE id BETWEEN ? AND ? LIMIT 20"
        return [name for (name,) in self.db.execute(query, (prefix, prefix + "~"))]

    def conversations(self) -> list[ConversationRow]:
        """Newest first."""
        return [
            ConversationRow(*row)
            for row in self.db.execute("SELECT * FROM conversations ORDER BY end DESC, id")
        ]

    def counts_by_agent(self) -> list[tuple[str, int, int]]:
        """Conversations and events."""
        return self.db.execute("SELECT agent, count(*), sum(events) FROM conversations GROUP BY 1").fetchall()

    def events_by_month(self) -> list[tuple[str | None, int]]:
        month = "strftime('%Y-%m', e.time / 1000, 'unixepoch')"
        return self.db.execute(
            f"SELECT {month}, count(*) FROM {_EVENTS} WHERE v.age = 0 GROUP BY 1"
        ).fetchall()

    def artifact_totals(self) -> tuple[int, int, int]:
        """Distinct artifacts, their bytes, and observations."""
        query = "SELECT count(*), ifnull(sum(size), 0), (SELECT count(*) FROM observations) FROM artifacts"
        artifacts, size, observations = self.db.execute(query).fetchone()
        return artifacts, size, observations

    def vectors(self) -> tuple[list[tuple[int, int]], bytes]:
        """The key and offset of each dense vector, and the vectors end to end."""
        if self._vectors[0] != (state := self.state()):
            rows = self.db.execute("SELECT key, start, vector FROM vectors ORDER BY key, start").fetchall()
            self._vectors = state, [row[:2] for row in rows], b"".join(row[2] for row in rows)
        return self._vectors[1:]

    def close(self) -> None:
        self.db.close()
