"""A search's queries across the tables: where the texts that the index found occur."""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import asdict

from lattice.cache.parsed import TimeRange
from lattice.cache.tables.events import (
    EARLIEST_FIRST,
    IN_VERSION,
    WITH_VERSIONS,
    sql_end_of_turn,
    sql_prompt_before,
)
from lattice.cache.tables.observations import WITH_ARTIFACTS
from lattice.cache.tables.results import BEST_LINK_FIRST, LINKED_ARTIFACTS
from lattice.cache.tables.table import Parameters, Queries, json_list


class Filters(Struct, frozen=True):
    """What an occurrence must be to count. `since` is included and `until` is not."""

    role: str | None = None
    kind: str | None = None
    agent: str | None = None
    tool: str | None = None
    conversation: str | None = None
    since: int | None = None
    until: int | None = None
    conversations: frozenset[str] | None = None


class Occurrence(Struct, frozen=True, gc=False):
    """The text `key` in one place: the event `event` of a conversation, or an observation of `artifact`.

    `prompt` is the user's message that opened its turn.
    """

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
    prompt: int | None
    is_prose: bool
    abandoned: bool


_EVENT_COLUMNS = {
    "event": "e.id",
    "artifact": "NULL",
    "name": "e.name",
    "prompt": sql_prompt_before("e.next_message", "v.slot"),
}
"""SQL for the fields of an event's `Occurrence` that are not simply the column of that name."""
_AFTER_RESULT = "(SELECT next_message FROM events WHERE id = r.event)"
_ARTIFACT_COLUMNS = {
    "event": "NULL",
    "artifact": "a.id",
    "agent": "ifnull(v.agent, o.agent)",
    "role": "'tool'",
    "kind": "'artifact'",
    "length": "a.size",
    "asks": "0",
    "name": "NULL",
    "fact": "NULL",
    "next_message": _AFTER_RESULT,
    "prompt": sql_prompt_before(_AFTER_RESULT, "v.slot"),
    "is_prose": "0",
    "abandoned": "0",
}

_EVENT_FILTERS = {
    "role": "e.type IN (SELECT id FROM event_types WHERE role = :role)",
    "kind": "e.type IN (SELECT id FROM event_types WHERE kind = :kind)",
    "agent": "v.agent = :agent",
    "tool": "e.tool = :tool COLLATE NOCASE",
    "conversation": f"v.conversation = :conversation AND {IN_VERSION}",
    "since": "e.time >= :since",
    "until": "e.time < :until",
    "conversations": f"v.conversation IN (SELECT value FROM json_each(:conversations)) AND {IN_VERSION}",
}
_ARTIFACT_FILTERS = {
    "role": "'tool' = :role",
    "kind": "'artifact' = :kind",
    "agent": "ifnull(v.agent, o.agent) = :agent",
    "tool": "o.tool = :tool COLLATE NOCASE",
    "conversation": "v.conversation = :conversation",
    "since": "o.time >= :since",
    "until": "o.time < :until",
    "conversations": "v.conversation IN (SELECT value FROM json_each(:conversations))",
}
_LISTED = "(SELECT value FROM json_each(:listed))"


def _condition(filters: Filters, sql_by_filter: dict[str, str]) -> str:
    """Returns the SQL condition for the filters that are set. Its parameters are `_values(filters)`."""
    conditions = [sql_by_filter[name] for name, value in asdict(filters).items() if value is not None]
    return " AND ".join(conditions) or "TRUE"


def _values(filters: Filters) -> dict[str, object]:
    return asdict(filters) | {"conversations": json_list(filters.conversations or ())}


class Occurrences(Queries):
    """Looks up events and observations as one kind of thing."""

    def keys_passing(self, filters: Filters, limit: int, *, in_project: bool) -> set[int] | None:
        """Returns the texts that pass the filters somewhere, or None if over `limit` occurrences do."""
        on_events = _condition(filters, _EVENT_FILTERS)
        if in_project:
            on_events += f" AND {IN_VERSION}"  # So that other projects' events are not even read.
        query = f"""
            SELECT e.key FROM {WITH_VERSIONS} WHERE {on_events}
            UNION ALL SELECT a.key FROM {LINKED_ARTIFACTS} WHERE {_condition(filters, _ARTIFACT_FILTERS)}
            LIMIT {limit + 1}
        """
        keys = self.column(query, _values(filters))
        return set(keys) if len(keys) <= limit else None

    def to_cite(
        self, keys: Collection[int], filters: Filters, prefer: TimeRange | None = None
    ) -> dict[int, Occurrence]:
        """Returns the occurrence to cite for each text: its earliest that passes, within `prefer` if any is.

        An output that is also in a conversation is cited there, since that has a file and a line.
        """
        found = {event.key: event for event in self._earliest_events(keys, filters, prefer)}
        for observation in self._observations([key for key in keys if key not in found], filters):
            found.setdefault(observation.key, observation)
        return found

    def _earliest_events(
        self, keys: Collection[int], filters: Filters, prefer: TimeRange | None
    ) -> list[Occurrence]:
        if not keys:
            return []
        start, end = prefer or (0, 0)
        passes = _condition(filters, _EVENT_FILTERS)
        only = "SELECT id FROM events WHERE key = value GROUP BY key HAVING count(*) = 1"
        earliest = f"""
            SELECT e.id FROM {WITH_VERSIONS} WHERE e.key = value AND {passes}
            ORDER BY ifnull(e.time >= :start AND e.time < :end, 0) DESC, {EARLIEST_FIRST} LIMIT 1
        """
        # Most texts occur once, and need no sorting.
        clauses = (
            f"WHERE e.id IN (SELECT ifnull(({only}), ({earliest})) FROM json_each(:listed)) AND {passes}"
        )
        return self._events(
            clauses, _values(filters) | {"start": start, "end": end, "listed": json_list(keys)}
        )

    def _observations(self, keys: Collection[int], filters: Filters) -> list[Occurrence]:
        if not keys:
            return []
        clauses = f"""
            FROM {LINKED_ARTIFACTS} WHERE a.key IN {_LISTED} AND {_condition(filters, _ARTIFACT_FILTERS)}
            ORDER BY {BEST_LINK_FIRST}
        """
        parameters = _values(filters) | {"listed": json_list(keys)}
        return self.select(Occurrence, clauses, parameters, **_ARTIFACT_COLUMNS)

    def of_events(self, events: Collection[int], filters: Filters) -> list[Occurrence]:
        """Returns those of the events that exist and pass the filters, earliest first."""
        if not events:
            return []
        passes = _condition(filters, _EVENT_FILTERS)
        clauses = f"WHERE e.id IN {_LISTED} AND {passes} ORDER BY {EARLIEST_FIRST}"
        return self._events(clauses, _values(filters) | {"listed": json_list(events)})

    def last_replies(self, prompts: Collection[int]) -> dict[int, int]:
        """Returns the assistant's last message in the turn that each prompt opens, if it replied."""
        query = f"SELECT value, {sql_end_of_turn('value')} FROM json_each(?)"
        return {
            prompt: last for prompt, last in self.db.execute(query, (json_list(prompts),)) if last != prompt
        }

    def newest_of_fact(self, fact: str) -> Occurrence | None:
        """Returns the newest message with a fact key. An undated one is just newer than the one before it."""
        clauses = """
            JOIN chunks c ON c.id = e.chunk WHERE e.fact = ?
            ORDER BY v.conversation, v.age DESC, c.name, e.start, e.number
        """
        last_times: dict[str | None, int] = {}
        newest, newest_time = None, -1
        for message in self._events(clauses, (fact,)):
            time = message.time or last_times.get(message.conversation, 0)
            last_times[message.conversation] = time
            if time >= newest_time:
                newest, newest_time = message, time
        return newest

    def in_same_session(self, artifact_key: int, keys: Collection[int]) -> set[int]:
        """Returns those of the texts `keys` that are in the log of a session that saw an artifact."""
        # The plus keeps SQLite from starting at the sessions, which would read all their events.
        query = f"""
            SELECT e.key FROM {WITH_VERSIONS} WHERE e.key IN {_LISTED}
            AND +v.session IN (SELECT o.session FROM {WITH_ARTIFACTS} WHERE a.key = :artifact)
        """
        return set(self.column(query, {"artifact": artifact_key, "listed": json_list(keys)}))

    def _events(self, clauses: str, parameters: Parameters) -> list[Occurrence]:
        tables = f"FROM {WITH_VERSIONS} JOIN event_types t ON t.id = e.type"
        return self.select(Occurrence, f"{tables} {clauses}", parameters, **_EVENT_COLUMNS)
