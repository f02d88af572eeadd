"""The filters of `ls` and `stats`, as a caller gives them."""

import os
from datetime import datetime
from typing import TypedDict, Unpack

from lattice.cache.build import Cache
from lattice.cache.selection import ConversationFilter, select_conversations
from lattice.errors import InvalidArgument
from lattice.search.options import period
from lattice.sources.registry import AGENTS


class SessionFilters(TypedDict, total=False):
    """What a conversation must be to count. A filter that is None is not applied."""

    since: str | datetime | None
    """It has an event from this date or time on, and up to and including `until`."""
    until: str | datetime | None
    project: str | os.PathLike[str] | None
    """It ran in this folder, below it or in one of its worktrees."""
    branch: str | None
    host: str | None
    agent: str | None
    file: str | None
    """It edited a file whose path ends with this name, or with these names."""


def make_filter(**given: Unpack[SessionFilters]) -> ConversationFilter:
    """Checks a caller's filters, and returns them as the cache takes them."""
    if unknown := given.keys() - SessionFilters.__annotations__.keys():
        raise TypeError(f"There is no filter {min(unknown)!r}.")
    since, until = given.get("since"), given.get("until")
    wanted = ConversationFilter(
        since=period(since)[0] if since else None,
        until=period(until)[1] if until else None,
        project=given.get("project"),
        branch=given.get("branch"),
        host=given.get("host"),
        agent=given.get("agent"),
        file=given.get("file"),
    )
    if wanted.since is not None and wanted.until is not None and wanted.since >= wanted.until:
        raise InvalidArgument(f"The period ends ({until}) before it begins ({since}).", "Swap the two.")
    return wanted


def passing_conversations(cache: Cache, wanted: ConversationFilter) -> set[str] | None:
    """Returns what `select_conversations` does, but refuses an agent that is neither known nor stored."""
    agent = wanted.agent
    if agent not in (None, *AGENTS) and not select_conversations(cache, ConversationFilter(agent=agent)):
        raise InvalidArgument(f"There is no agent {agent!r}.", f"Choose from {', '.join(AGENTS)}.")
    return select_conversations(cache, wanted)
