"""The table of events: every message, thought, tool call and tool result, without its text."""

from collections.abc import Callable, Collection
from itertools import dropwhile, islice, product
from typing import get_args

from msgspec import Struct
from msgspec.structs import astuple, replace

from lattice.cache.parsed import ParsedChunk, ParsedEvent, is_prose
from lattice.cache.tables import ids
from lattice.cache.tables.chunks import ChunkRow, RecordPosition
from lattice.cache.tables.table import AddedChunk, ChunkTable
from objects_format.derived import Kind, Role

WITH_VERSIONS = f"events e JOIN versions v ON v.slot = {ids.sql_slot_of('e.id')}"
IN_VERSION = ids.sql_is_in_slot("e.id", "v.slot")
"""Follows from `WITH_VERSIONS`, but lets SQLite start from the versions and read only their events."""
EARLIEST_FIRST = "e.echo, e.abandoned, e.time IS NULL, e.time, v.conversation, v.age, e.id"
"""Slots depend on the order of adding, so an event's id may break a tie only within one version."""
_BY_CHUNK = """
    event_ranges r JOIN events e
    ON e.id >= r.first_message AND e.id < r.end_message OR e.id >= r.first_other AND e.id < r.end_other
"""

_QUESTION_CHARACTERS = 120
"""A message asks something if it has a question mark this close to its end."""
_UNMISTAKABLE_CHARACTERS = 200
"""Two conversations do not share a message of this length by chance."""

_TYPE_NUMBERS = {pair: number for number, pair in enumerate(product(get_args(Role), get_args(Kind)))}
"""An event's role and kind are stored as one number, which the table `event_types` spells out."""
_IS_PROMPT = f"type = {_TYPE_NUMBERS['user', 'message']} AND {ids.sql_is_message('id')}"
_TYPE_ROWS = ", ".join(
    f"({number}, '{role}', '{kind}', {is_prose(role, kind)})"
    for (role, kind), number in _TYPE_NUMBERS.items()
)


def sql_prompt_before(message: str, slot: str) -> str:
    """Returns SQL for the id of the user's last message before the message `message` of a version."""
    earlier = f"id >= {ids.sql_first_in_slot(slot)} AND id < {message}"
    return f"(SELECT max(id) FROM events WHERE {_IS_PROMPT} AND {earlier})"


def sql_end_of_turn(prompt: str) -> str:
    """Returns SQL for the id of the last message before the user's next one, or the last of its version."""
    later = f"id BETWEEN {prompt} AND {ids.sql_last_message_beside(prompt)}"
    return f"""ifnull(
        (SELECT min(id) - 1 FROM events WHERE {_IS_PROMPT} AND {later} AND id != {prompt}),
        (SELECT max(id) FROM events WHERE {later})
    )"""


class ExtractedEvent(Struct, array_like=True, gc=False):
    """The columns that a worker can fill. SQLite binds None and bools slowly, so neither is used here."""

    is_message: int
    key: int
    record: int
    start: int
    line: int
    number: int
    type: int
    time: int
    tool: str
    echo: int
    length: int
    asks: int
    name: str
    fact: str
    own: int


_STANDS_FOR_NULL = {"line": "-1", "time": "-1", "tool": "''", "name": "''", "fact": "''"}
_COLUMNS = ("id", "chunk", "messages_so_far", *ExtractedEvent.__struct_fields__[1:])
_VALUES = [f"nullif(?, {_STANDS_FOR_NULL[name]})" if name in _STANDS_FOR_NULL else "?" for name in _COLUMNS]
_INSERT = f"INSERT INTO events ({', '.join(_COLUMNS)}) VALUES ({', '.join(_VALUES)})"


class EventPosition(RecordPosition, frozen=True):
    """Where an event's record is stored, and the event's `number` among that record's events."""

    number: int


class MonthTotal(Struct, frozen=True):
    """`month` is as in 2026-03, or None for undated events."""

    month: str | None
    events: int


class _ChunkEvent(Struct, gc=False):
    id: int
    record: int
    key: int
    is_prose: bool


class _Repeat(Struct, gc=False):
    id: int
    conversation: str
    record: int
    number: int
    echo: bool


class Events(ChunkTable[ExtractedEvent]):
    name = "events"
    # An index of events by chunk would be large. So `event_ranges` has the two ranges of ids that each
    # chunk's events took, and a trigger removes them with the chunk.
    schema = f"""
        CREATE TABLE events (
            id INTEGER PRIMARY KEY, chunk INTEGER, messages_so_far INTEGER, key INTEGER,
            record INTEGER, start INTEGER, line INTEGER, number INTEGER, type INTEGER, time INTEGER,
            tool TEXT, echo INTEGER, length INTEGER, asks INTEGER, name TEXT, fact TEXT, own INTEGER,
            abandoned INTEGER DEFAULT 0,
            next_message INTEGER AS ({ids.sql_first_in_slot(ids.sql_slot_of("id"))} + messages_so_far)
        );
        CREATE INDEX events_by_key ON events (key);
        CREATE INDEX prompts ON events (id) WHERE {_IS_PROMPT};
        CREATE INDEX events_by_fact ON events (fact) WHERE fact IS NOT NULL;
        CREATE INDEX events_abandoned ON events (id) WHERE abandoned;
        CREATE TABLE event_types (id INTEGER PRIMARY KEY, role TEXT, kind TEXT, is_prose INTEGER);
        INSERT INTO event_types VALUES {_TYPE_ROWS};
        CREATE TABLE event_ranges (
            chunk INTEGER PRIMARY KEY REFERENCES chunks ON DELETE CASCADE,
            first_message INTEGER, end_message INTEGER, first_other INTEGER, end_other INTEGER
        );
        CREATE TRIGGER remove_events AFTER DELETE ON event_ranges BEGIN
            DELETE FROM events WHERE id >= old.first_message AND id < old.end_message;
            DELETE FROM events WHERE id >= old.first_other AND id < old.end_other;
        END;
    """
    in_project = None
    extracted_type = ExtractedEvent

    @staticmethod
    def extract(chunk: ParsedChunk) -> list[ExtractedEvent]:
        return [_extract_event(parsed) for parsed in chunk.events]

    def add_chunk(self, chunk: AddedChunk, extracted: list[ExtractedEvent]) -> None:
        next_message = first_message = self._first_free(ids.message_ids(chunk.slot))
        next_other = first_other = self._first_free(ids.other_ids(chunk.slot))
        if self.value("SELECT is_subagent FROM versions WHERE slot = ?", (chunk.slot,)):
            extracted = [_in_subagent(event) for event in extracted]
        origin = ids.message_ids(chunk.slot).start
        messages, others = [], []
        for event in extracted:
            if event.is_message:
                messages.append((next_message, chunk.id, next_message + 1 - origin, *astuple(event)[1:]))
                next_message += 1
            else:
                others.append((next_other, chunk.id, next_message - origin, *astuple(event)[1:]))
                next_other += 1
        self.db.executemany(_INSERT, messages + others)  # Rows that come in order leave full pages.
        self.db.execute(
            "INSERT INTO event_ranges VALUES (?, ?, ?, ?, ?)",
            (chunk.id, first_message, next_message, first_other, next_other),
        )

    def _first_free(self, among: range) -> int:
        last = self.value("SELECT max(id) FROM events WHERE id >= ? AND id < ?", (among.start, among.stop))
        return among.start if last is None else int(last) + 1

    def tool_results(self, chunk: int) -> list[int]:
        """Returns the ids of a chunk's tool results, in reading order."""
        query = """
            SELECT e.id FROM event_ranges r JOIN events e ON e.id >= r.first_other AND e.id < r.end_other
            WHERE r.chunk = ? AND e.type IN (SELECT id FROM event_types WHERE kind = 'tool_result')
            ORDER BY e.id
        """
        return self.column(query, (chunk,))

    def set_abandoned(self, slot: int, records: Collection[tuple[int, int]]) -> None:
        """Marks the events of a version's `records`, each a chunk and an offset, and unmarks its others."""
        in_version, values = ids.sql_is_in_slot("id", ":slot"), {"slot": slot}
        self.db.execute(f"UPDATE events SET abandoned = 0 WHERE abandoned AND {in_version}", values)
        if records:
            events = self.db.execute(f"SELECT id, chunk, start FROM events WHERE {in_version}", values)
            marked = [(event,) for event, chunk, start in events if (chunk, start) in records]
            self.db.executemany("UPDATE events SET abandoned = 1 WHERE id = ?", marked)

    def abandoned_in(self, conversation: str, version: str) -> Callable[[str], bool]:
        """Returns a test of whether a version's record, given by its id, is abandoned."""
        query = f"""
            SELECT e.record FROM {WITH_VERSIONS}
            WHERE v.conversation = ? AND v.version = ? AND {IN_VERSION} AND e.abandoned
        """
        numbers = set(self.column(query, (conversation, version)))
        return lambda record_id: ids.record_number(record_id) in numbers

    def keys_from(self, first: ChunkRow) -> list[int]:
        """Returns the keys of the texts in a chunk and in those that follow it in its version."""
        query = f"""
            SELECT e.key FROM {_BY_CHUNK} JOIN chunks c ON c.id = r.chunk WHERE c.slot = ? AND c.name >= ?
        """
        return self.column(query, (first.slot, first.name))

    def has_text(self, key: int) -> bool:
        return self.value("SELECT 1 FROM events WHERE key = ?", (key,)) is not None

    def position(self, event: int) -> EventPosition:
        return self.select(EventPosition, "FROM events WHERE id = ?", (event,))[0]

    def last_before(self, conversation: str, time: int) -> EventPosition | None:
        """Returns the last event of a conversation's newest version that is not later than `time`."""
        query = f"""
            SELECT e.id FROM {WITH_VERSIONS} JOIN chunks c ON c.id = e.chunk
            WHERE v.conversation = ? AND v.age = 0 AND {IN_VERSION} AND ifnull(e.time, 0) <= ?
            ORDER BY c.name DESC, e.start DESC
        """
        event = self.value(query, (conversation, time))
        return None if event is None else self.position(event)

    def prose_in_run(self, chunk: int, first_record: str, count: int) -> dict[int, int]:
        """Returns the prose among `count` events of a chunk, from a record on: text keys by event id."""
        clauses = f"""
            FROM {_BY_CHUNK} JOIN event_types t ON t.id = e.type
            WHERE r.chunk = ? AND NOT e.own ORDER BY e.start, e.number
        """
        events = self.select(_ChunkEvent, clauses, (chunk,), id="e.id")
        first = ids.record_number(first_record)
        run = islice(dropwhile(lambda event: event.record != first, events), count)
        return {event.id: event.key for event in run if event.is_prose}

    def repeats(self, key: int) -> list[int]:
        """Returns an event for each place where a text occurs, earliest first.

        Versions that share a record are one place. An echo counts only in a conversation with no other.
        """
        clauses = f"FROM {WITH_VERSIONS} WHERE e.key = ? ORDER BY {EARLIEST_FIRST}"
        places: dict[tuple[str, int, int], int] = {}
        conversations: set[str] = set()
        for event in self.select(_Repeat, clauses, (key,)):
            if not (event.echo and event.conversation in conversations):
                places.setdefault((event.conversation, event.record, event.number), event.id)
                conversations.add(event.conversation)
        return list(places.values())

    def replays_of(self, conversation: str) -> set[str]:
        """Returns the other conversations that repeat one of this one's messages, as a fork does."""
        query = f"""
            SELECT DISTINCT theirs.conversation FROM versions v
            JOIN events e ON {ids.sql_is_message_in_slot("e.id", "v.slot")}
            JOIN events again ON again.key = e.key
                AND (again.time = e.time OR e.length >= {_UNMISTAKABLE_CHARACTERS})
            JOIN versions theirs ON theirs.slot = {ids.sql_slot_of("again.id")}
            WHERE v.conversation = ?
        """
        return set(self.column(query, (conversation,))) - {conversation}

    def totals_by_month(self) -> list[MonthTotal]:
        """Counts the events of each conversation's newest version, by month in local time."""
        month = "strftime('%Y-%m', e.time / 1000, 'unixepoch', 'localtime')"
        clauses = f"FROM {WITH_VERSIONS} WHERE v.age = 0 GROUP BY {month}"
        return self.select(MonthTotal, clauses, month=month, events="count(*)")


def _in_subagent(event: ExtractedEvent) -> ExtractedEvent:
    """Returns an event of a subagent's log, whose prompts come from another agent and not from the user.

    The key stays, so that a prompt replayed from the parent is one search result with its original.
    """
    if event.type != _TYPE_NUMBERS["user", "message"]:
        return event
    return replace(event, type=_TYPE_NUMBERS["system", "message"], is_message=0)


def _extract_event(parsed: ParsedEvent) -> ExtractedEvent:
    event, record = parsed.event, parsed.record
    return ExtractedEvent(
        is_message=int(parsed.is_message),
        key=parsed.key,
        record=ids.record_number(record.id),
        start=record.start,
        line=-1 if record.line is None else record.line,
        number=parsed.number,
        type=_TYPE_NUMBERS[event.role, event.kind],
        time=-1 if event.time is None else event.time,
        tool=parsed.indexed.tool or "",
        echo=int(event.echo),
        length=len(event.text),
        asks=int("?" in event.text[-_QUESTION_CHARACTERS:]),
        name=event.name or "",
        fact=event.fact_key or "",
        own=int(parsed.indexed.own),
    )
