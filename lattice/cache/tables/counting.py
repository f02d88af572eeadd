"""Counts one conversation's prompts, tool calls and tokens, leaving out what another has counted.

Forks and subagents copy replies into their own logs. Such a reply counts for the conversation that came
first, and so do the prompts that it answered and the calls that it made.
"""

import sqlite3
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from lattice.cache.tables.events import IN_VERSION
from lattice.cache.tables.replies import Replies, StoredReply, raise_counts
from lattice.cache.tables.table import Queries


class Item(Struct, gc=False):
    """A prompt, a tool call or a reply. A reply has the `tool` that it called first."""

    time: int | None
    model: str | None
    tool: str | None
    counts: tuple[int, ...]
    """The values of `totals.COUNTS`."""


class Counted(Struct):
    """What counts for a conversation, and the others that it shares replies with.

    `prompts` is the number that it has, copied or not.
    """

    items: list[Item]
    sharing: set[str]
    prompts: int


class _Action(Struct, gc=False):
    """A prompt or a tool call."""

    chunk: int
    start: int
    key: int
    time: int | None
    echo: bool
    is_prompt: bool
    tool: str | None


class Counting(Queries):
    """Counts conversations, for as long as the catalog does not change."""

    def __init__(self, db: sqlite3.Connection) -> None:
        super().__init__(db)
        self._replies = Replies(db)

    def count(self, conversation: str) -> Counted:
        counted = Counted([], set(), 0)
        taken: set[int | None] = set()
        seen: set[object] = set()
        slots = self.column(
            "SELECT slot FROM main.versions WHERE conversation = ? ORDER BY age", (conversation,)
        )
        for slot in slots:
            reports = _reports(self._replies.of_version(slot))
            replies = _merged(reports)
            taken |= self._counted_elsewhere(conversation, slot, replies, counted.sharing)
            own = {key: reply for key, reply in replies.items() if key not in taken}
            actions = list(_distinct(self._actions(slot), seen))
            counted.items += _items(actions, reports, own)
            counted.prompts += sum(action.is_prompt for action in actions)
            taken.update(own)
        return counted

    def _counted_elsewhere(
        self, conversation: str, slot: int, replies: dict[int | None, StoredReply], sharing: set[str]
    ) -> set[int | None]:
        """Returns the replies that an earlier conversation has. Adds all who share any to `sharing`."""
        holders = defaultdict[str, set[int]](set)
        for copy in self._replies.copies(slot, self._families.get(conversation, set()) - {conversation}):
            if reply := replies.get(copy.key):
                holders[copy.conversation].add(copy.key)
                if not reply.is_running_total:
                    raise_counts(reply, copy)
        holders.pop(conversation, None)
        sharing.update(holders)
        earlier = [other for other in holders if self._order(other) < self._order(conversation)]
        return {key for other in earlier for key in holders[other]}

    def _order(self, conversation: str) -> tuple[int | str, ...]:
        """Sorts the conversation that a reply was made in before those that copied it.

        A fork has later times than its origin, or else the same start and usually a later end.
        """
        query = """
            SELECT parent IS NOT NULL, ifnull(start, 0), ifnull(end, 0), id
            FROM main.conversations WHERE id = ?
        """
        return tuple(self.db.execute(query, (conversation,)).fetchone())

    @cached_property
    def _families(self) -> dict[str, set[str]]:
        """Gives, for each conversation that has or is a fork, all that are joined to it by forks."""
        families: dict[str, set[str]] = {}
        for fork, session in self._replies.forks():
            origins = self.column("SELECT conversation FROM main.versions WHERE session = ?", (session,))
            # The session's own name joins two forks of a log that is not stored.
            members = (fork, f"session {session}", *origins)
            family = set(members).union(*(families.get(member, ()) for member in members))
            families |= dict.fromkeys(family, family)
        return families

    def _actions(self, slot: int) -> list[_Action]:
        """Returns a version's prompts and calls in reading order."""
        clauses = f"""
            FROM main.versions v JOIN events e ON {IN_VERSION} JOIN event_types t ON t.id = e.type
            WHERE v.slot = ? AND (t.kind = 'tool_call' OR t.role = 'user' AND t.kind = 'message')
            ORDER BY e.chunk, e.start, e.number
        """
        return self.select(_Action, clauses, (slot,), is_prompt="t.kind = 'message'")


def _distinct(actions: list[_Action], seen: set[object]) -> Iterator[_Action]:
    """Yields the actions that are not in `seen`, and adds them. A log or another version may repeat one."""
    originals = {action.key for action in actions if not action.echo}
    undated = Counter[int]()
    prompt_record = None
    for action in actions:
        record = (action.chunk, action.start)
        if (action.echo and action.key in originals) or (action.is_prompt and record == prompt_record):
            continue  # It is said properly elsewhere, or is a further part of one prompt.
        if action.is_prompt:
            prompt_record = record
        undated[action.key] += action.time is None
        identity = action.key if action.echo else (action.key, action.time or undated[action.key])
        if identity not in seen:
            seen.add(identity)
            yield action


def _reports(rows: Iterable[StoredReply]) -> list[StoredReply]:
    """Returns the rows that are replies, each with its model and time, and with only its own tokens."""
    reports = []
    model, time = None, None
    total = (0, 0, 0, 0)
    for row in rows:
        row.model = model = row.model or model
        row.time = time = row.time or time
        if row.is_running_total:
            before, total = total, _tokens(row)
            if sum(total) >= sum(before):  # Otherwise the agent has started again from nothing.
                added = (max(0, now - then) for now, then in zip(total, before, strict=True))
                row.input, row.output, row.cache_write, row.cache_read = added
        if row.key is not None:
            reports.append(row)
    return reports


def _merged(reports: Iterable[StoredReply]) -> dict[int | None, StoredReply]:
    replies: dict[int | None, StoredReply] = {}
    for report in reports:
        if (first := replies.setdefault(report.key, report)) is not report:
            raise_counts(first, report)
    return replies


def _items(
    actions: list[_Action],
    reports: list[StoredReply],
    own: dict[int | None, StoredReply],
) -> Iterator[Item]:
    """Yields the replies in `own`, and the actions that go with them: each goes with the next report."""
    places = [(report.chunk, report.start) for report in reports]
    tools: dict[int | None, str | None] = {}
    for action in actions:
        position = bisect_left(places, (action.chunk, action.start))
        report = reports[min(position, len(reports) - 1)] if reports else None
        is_answered = position < len(reports)
        if is_answered and reports[position].key not in own:
            continue
        tool = None if action.is_prompt else action.tool
        if tool and is_answered:
            tools.setdefault(reports[position].key, tool)
        counts = (1, 0, 0, 0, 0, 0) if action.is_prompt else (0, 1, 0, 0, 0, 0)
        yield Item(action.time, report.model if report else None, tool, counts)
    for key, reply in own.items():
        yield Item(reply.time, reply.model, tools.get(key), (0, 0, *_tokens(reply)))


def _tokens(reply: StoredReply) -> tuple[int, int, int, int]:
    return reply.input, reply.output, reply.cache_write, reply.cache_read
