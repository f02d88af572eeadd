"""`ls`: lists the stored conversations, one by one or with subagents folded into their parents."""

from collections.abc import Iterable, Mapping

import msgspec
from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.selection import ConversationFilter, select_conversations
from lattice.cache.tables.conversations import ConversationRow, Conversations
from lattice.cache.tables.totals import Overview, Totals
from lattice.errors import InvalidArgument
from lattice.system import clock


class ConversationInfo(Struct, frozen=True, kw_only=True):
    """One row of `ls`.

    `events` and the times describe the newest version. `prompts` and edited `files` are counts. `session` is
    the agent's own id for it, `cwd` the folder that it began in, `branch` the one that it ended on, and
    `parent` the conversation that started it as a subagent.
    """

    id: str
    agent: str
    title: str
    events: int
    sources: list[str]
    started: str | None
    updated: str | None
    versions: int
    parent: str | None
    session: str | None
    cwd: str | None
    branch: str | None
    hosts: list[str]
    prompts: int
    files: int


class Session(Struct, frozen=True):
    """A conversation, with its subagents and theirs."""

    conversation: ConversationInfo
    subagents: list[ConversationInfo]


def list_conversations(cache: Cache, wanted: ConversationFilter, limit: int | None) -> list[ConversationInfo]:
    """Returns the newest `limit` conversations that pass the filter."""
    _check_limit(limit)
    overviews = cache.table(Totals).overviews()
    passing = select_conversations(cache, wanted)
    rows = [row for row in cache.table(Conversations).newest_first() if passing is None or row.id in passing]
    return [describe(row, overviews) for row in rows[:limit]]


def list_sessions(cache: Cache, wanted: ConversationFilter, limit: int | None) -> list[Session]:
    """Returns the newest `limit` sessions in which any conversation passes the filter."""
    _check_limit(limit)
    overviews = cache.table(Totals).overviews()
    passing = select_conversations(cache, wanted)
    rows = cache.table(Conversations).newest_first()
    heads = session_heads(rows)
    subagents: dict[str, list[ConversationRow]] = {head.id: [] for head in heads.values()}
    for row in reversed(rows):
        if row.id not in subagents:
            subagents[heads[row.id].id].append(row)
    listed = subagents.keys() if passing is None else {heads[conversation].id for conversation in passing}
    return [
        Session(describe(head, overviews), [describe(row, overviews) for row in subagents[head.id]])
        for head in [row for row in rows if row.id in listed][:limit]
    ]


def session_heads(rows: Iterable[ConversationRow]) -> dict[str, ConversationRow]:
    """Returns each conversation's furthest stored ancestor, which may be itself, by id."""
    by_id = {row.id: row for row in rows}
    heads = {}
    for name, row in by_id.items():
        path = {name}
        while row.parent in by_id and row.parent not in path:
            path.add(row.parent)
            row = by_id[row.parent]
        # Logs can claim to be each other's parents. Each of those stands alone.
        heads[name] = by_id[name] if row.parent in path else row
    return heads


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 0:
        raise InvalidArgument("The limit must be 0 or more.")


def describe(row: ConversationRow, overviews: Mapping[str, Overview]) -> ConversationInfo:
    overview = overviews[row.id]
    return ConversationInfo(
        id=row.id,
        agent=row.agent,
        title=row.title,
        events=row.events,
        sources=msgspec.json.decode(row.sources),
        started=clock.iso_or_none(row.start),
        updated=clock.iso_or_none(row.end),
        versions=row.versions,
        parent=row.parent,
        session=row.session,
        cwd=row.cwd,
        branch=overview.branch,
        hosts=msgspec.json.decode(row.hosts),
        prompts=overview.prompts,
        files=overview.files,
    )
