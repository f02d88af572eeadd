"""`ls`: lists the stored conversations, one by one or with subagents folded into their parents."""

from collections import defaultdict

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.selection import ConversationFilter
from lattice.cache.tables.overviews import ConversationInfo, Overviews
from lattice.cache.tables.totals import Totals
from lattice.errors import InvalidArgument
from lattice.sessions.filters import passing_conversations


class Session(Struct, frozen=True, gc=False):
    """A conversation, with its subagents and theirs, newest first."""

    conversation: ConversationInfo
    subagents: list[ConversationInfo]


class Sessions(Struct, frozen=True):
    """`orphans` is the number of subagents that are left out because their parent is not stored.

    `folders` are where the stored sessions began, whatever the filter, the most recent first.
    """

    sessions: list[Session]
    orphans: int
    folders: list[str]


def list_conversations(cache: Cache, wanted: ConversationFilter, limit: int | None) -> list[ConversationInfo]:
    """Returns the newest `limit` conversations that pass the filter."""
    _check_limit(limit)
    return cache.table(Overviews).newest_first(passing_conversations(cache, wanted), limit)


def list_sessions(cache: Cache, wanted: ConversationFilter, limit: int | None) -> Sessions:
    """Returns the newest `limit` sessions in which any conversation passes the filter.

    A subagent without its parent is listed only if nothing else is.
    """
    _check_limit(limit)
    stored = cache.table(Overviews).newest_first()
    visible = {info.id for info in stored}
    heads = {name: head for name, head in cache.table(Totals).heads().items() if head in visible}
    subagents = defaultdict(list)
    for info in stored:
        if info.id in heads:
            subagents[heads[info.id]].append(info)
    passing = passing_conversations(cache, wanted)
    listed = None if passing is None else {heads.get(name, name) for name in passing}
    found = [info for info in stored if info.id not in heads and (listed is None or info.id in listed)]
    shown = [info for info in found if not info.is_subagent] or found
    return Sessions(
        sessions=[Session(info, subagents[info.id]) for info in shown[:limit]],
        orphans=len(found) - len(shown),
        folders=list(dict.fromkeys(info.cwd for info in stored if info.cwd and not info.is_subagent)),
    )


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 0:
        raise InvalidArgument("The limit must be 0 or more.")
