"""Finds what release 1.0.0 took a later agent's log for, by reading it again with that release's agents."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from lattice.sources.containers.text import Unreadable
from lattice.sources.model import Found, Log
from lattice.sources.naming import Identity
from lattice.sources.reading import candidates
from objects_format.layout import FIRST_AGENTS

_Key = str | tuple[str | None, str, int]
_Former = tuple[str, Identity]


def with_former(
    read: Iterable[Found], read_again: Callable[[], Iterable[Found]], *, by_session: bool = False
) -> Iterator[Found]:
    """Fills in `Log.former`. The source is read again only if it is a later agent's, and at most once.

    The two readings are paired by a log's place in its file, or in a database `by_session`.
    """

    def key(log: Log) -> _Key:
        return (log.session or "") if by_session else (log.member, log.pointer, log.line)

    @cache
    def formers() -> dict[_Key, _Former]:
        known: dict[_Key, _Former] = {}
        with candidates.first_release_only(), suppress(OSError, Unreadable):
            for old in read_again():
                if isinstance(old, Log) and old.agent in FIRST_AGENTS:
                    known[key(old)] = (old.agent, old.identity)
        return known

    for found in read:
        if isinstance(found, Log) and found.agent not in FIRST_AGENTS:
            yield replace(found, former=formers().get(key(found)))
        else:
            yield found
