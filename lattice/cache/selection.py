"""Finds the conversations that pass the filters of `ls`, which `search` and `stats` share."""

import os
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import asdict

from lattice.cache.build import Cache
from lattice.cache.scope import conversations_in
from lattice.cache.tables.events import IN_VERSION
from lattice.cache.tables.git_branches import GitBranches


class ConversationFilter(Struct, frozen=True, kw_only=True):
    """What a conversation must be to count.

    It has an event from `since` up to, but not including, `until`. It ran in the folder `project` or below,
    was on `branch` at some time, was read on `host`, and edited a path that ends with `file`.
    """

    since: int | None = None
    until: int | None = None
    project: str | os.PathLike[str] | None = None
    branch: str | None = None
    host: str | None = None
    agent: str | None = None
    file: str | None = None


_CONDITIONS = {
    "since": "c.end >= :since",
    "until": "c.start < :until",
    "host": "EXISTS (SELECT 1 FROM json_each(c.hosts) WHERE value = :host COLLATE NOCASE)",
    "agent": "c.agent = :agent",
}
_NOT_ONLY_AROUND = f"""(
    c.start >= :since OR c.end < :until OR EXISTS (
        SELECT 1 FROM versions v JOIN events e ON {IN_VERSION}
        WHERE v.conversation = c.id AND e.time >= :since AND e.time < :until
    )
)"""
"""A conversation that began before a period and ended after it may have been idle throughout."""


def select_conversations(cache: Cache, wanted: ConversationFilter) -> set[str] | None:
    """Returns the ids of the conversations that pass, or None if no filter is set."""
    passing = [set(conversations) for conversations in _passing_each(cache, wanted)]
    return set.intersection(*passing) if passing else None


def _passing_each(cache: Cache, wanted: ConversationFilter) -> Iterator[Iterable[str]]:
    values = {name: value for name, value in asdict(wanted).items() if value is not None}
    conditions = [condition for name, condition in _CONDITIONS.items() if name in values]
    if wanted.since is not None and wanted.until is not None:
        conditions.append(_NOT_ONLY_AROUND)
    if conditions:
        yield cache.catalog.column(f"SELECT id FROM conversations c WHERE {' AND '.join(conditions)}", values)
    if wanted.project is not None:
        yield conversations_in(cache.catalog, wanted.project)
    if wanted.branch is not None:
        yield cache.table(GitBranches).conversations_on(wanted.branch)
