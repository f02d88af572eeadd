"""`ls`: lists the stored conversations."""

import msgspec
from msgspec import Struct

from lattice.cache.build import Cache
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


def list_conversations(cache: Cache) -> list[ConversationInfo]:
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
        for row in cache.catalog.conversations()
    ]
