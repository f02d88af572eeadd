"""What a caller can ask of a search."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta

from msgspec import Struct

from lattice.cache.occurrences import Filters
from lattice.cache.parsed import TimeRange
from lattice.cache.selection import ConversationFilter
from lattice.errors import InvalidArgument
from lattice.search.choices import CHANNELS, KINDS, MIN_REPLY_BYTES, ROLES
from lattice.search.dates import find_dates
from lattice.sources.registry import AGENTS
from lattice.system import clock

_MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10_080, "month": 43_200, "year": 525_600}


class SearchOptions(Struct, frozen=True, kw_only=True):
    limit: int
    budget: int
    max_bytes: int | None
    phrase: bool
    filters: Filters
    conversations: ConversationFilter
    """The pipeline adds those that pass to `filters`."""
    abstain: bool
    debug: bool
    channels: Collection[str]
    fusion: str
    reranker: str | None

    @property
    def limit_with_copies(self) -> int:
        """How many candidates to read, given that an output may be found both in a log and as an artifact."""
        return 2 * self.limit

    def check(self) -> None:
        """Raises `InvalidArgument` for an option that is out of range."""
        for name, value, least in (
            ("The number of results", self.limit, 1),
            ("The budget", self.budget, 0),
            ("The reply's size", self.max_bytes, MIN_REPLY_BYTES),
        ):
            if value is not None and value < least:
                raise InvalidArgument(f"{name} must be {least} or more, not {value}.")
        for channel in self.channels:
            _check_choice("channel", channel, CHANNELS)


def make_options(
    *,
    limit: int,
    budget: int,
    max_bytes: int | None,
    phrase: bool,
    role: str | None,
    kind: str | None,
    agent: str | None,
    tool: str | None,
    conversation: str | None,
    project: str | os.PathLike[str] | None,
    branch: str | None,
    host: str | None,
    file: str | None,
    since: str | datetime | None,
    until: str | datetime | None,
    abstain: bool,
    debug: bool,
    channels: Collection[str],
    fusion: str,
    reranker: str | None,
) -> SearchOptions:
    """Checks the arguments of `Store.search`, and returns them as the pipeline takes them."""
    options = SearchOptions(
        limit=min(limit, 2**31),
        budget=budget,
        max_bytes=max_bytes,
        phrase=phrase,
        filters=_filters(role, kind, agent, tool, conversation, since, until),
        conversations=ConversationFilter(project=project, branch=branch, host=host, file=file),
        abstain=abstain,
        debug=debug,
        channels=channels,
        fusion=fusion,
        reranker=reranker,
    )
    options.check()
    return options


def _filters(
    role: str | None,
    kind: str | None,
    agent: str | None,
    tool: str | None,
    conversation: str | None,
    since: str | datetime | None,
    until: str | datetime | None,
) -> Filters:
    _check_choice("role", role, ROLES)
    _check_choice("kind", kind, KINDS)
    _check_choice("agent", agent, AGENTS)
    start = period(since)[0] if since else None
    end = period(until)[1] if until else None
    if start is not None and end is not None and start >= end:
        raise InvalidArgument(f"The period ends ({until}) before it begins ({since}).", "Swap the two.")
    return Filters(role, kind, agent, tool, conversation, since=start, until=end)


def period(when: str | datetime) -> TimeRange:
    """Returns the period that `since` or `until` names, in local time unless it gives a zone.

    A time stands for its whole second, and a date, or "last week", for all of it.
    """
    if isinstance(when, datetime):
        return clock.from_local(when), clock.from_local(when) + 1000
    if ago := re.fullmatch(r"(\d{1,6}) (minute|hour|day|week|month|year)s? ago", when.strip()):
        then = clock.now() - int(ago[1]) * _MINUTES[ago[2]] * 60_000
        return then, then + 1
    with suppress(ValueError, OverflowError):
        day = date.fromisoformat(when.strip())
        return clock.start_of(day), clock.start_of(day + timedelta(days=1))
    dated = find_dates(when, clock.now())
    if dated and not dated.rest.strip():
        return dated.range
    clock.parse(when)  # Says what is wrong with it, if anything is.
    return period(datetime.fromisoformat(when.strip()))


def _check_choice(what: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise InvalidArgument(f"There is no {what} {value!r}.", f"Choose from {', '.join(choices)}.")
