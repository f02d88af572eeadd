"""`ls`: lists the stored conversations."""

import msgspec
from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.tables.conversations import Conversations
from lattice.errors import InvalidArgument
from lattice.sources.registry import AGENTS
from lattice.system import clock


class ConversationInfo(Struct, frozen=True, kw_only=True):
    """One row of `ls`.

    `events` and the times describe the newest version. `parent` is the conversation that started this one as
    a subagent.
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


def list_conversations(
    cache: Cache, *, agent: str | None = None, limit: int | None = None
) -> list[ConversationInfo]:
    """Returns the first `limit` conversations of `agent`, or of all agents, in the catalog's order."""
    if agent is not None and agent not in AGENTS:
        raise InvalidArgument(f"There is no agent {agent!r}.", f"Choose from {', '.join(AGENTS)}.")
    if limit is not None and limit < 0:
        raise InvalidArgument("The limit must be 0 or more.")
    rows = [row for row in cache.table(Conversations).newest_first() if agent in (None, row.agent)]
    return [
        ConversationInfo(
            id=row.id,
            agent=row.agent,
            title=row.title,
            events=row.events,
            sources=msgspec.json.decode(row.sources),
            started=clock.iso_or_none(row.start),
            updated=clock.iso_or_none(row.end),
            versions=row.versions,
            parent=row.parent,
        )
        for row in rows[:limit]
    ]
