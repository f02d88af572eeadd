"""`sync`'s traffic with a remote: a pull and a push, again if another machine got in between."""

import random
import time
from collections.abc import Callable, Collection

from msgspec import Struct

from lattice.errors import InvalidArgument, RemoteAhead
from lattice.ingest.report import AddReport
from lattice.sync.pull import PullReport
from lattice.sync.push import PushReport

# Each lost race means that another machine's push went in, so this many machines can sync at once.
_ATTEMPTS = 12
_PAUSE_SECONDS = 0.2


class SyncReport(Struct, frozen=True):
    """What each step of a sync did. Without a remote there is no `pull` and no `push`."""

    add: AddReport
    pull: PullReport | None = None
    push: PushReport | None = None


def default_remote(names: Collection[str]) -> str | None:
    """Returns `origin`, else the only remote, or None if there is none."""
    if "origin" in names:
        return "origin"
    if len(names) > 1:
        raise InvalidArgument(
            "There are several remotes, and none is called origin.",
            f"Name one of {', '.join(sorted(names))}.",
        )
    return next(iter(names), None)


def exchange(pull: Callable[[], PullReport], push: Callable[[], PushReport]) -> tuple[PullReport, PushReport]:
    """Pulls and pushes until a push is accepted. Returns all the pulls as one report, and the push."""
    pulled = pull()
    for attempt in range(1, _ATTEMPTS):
        try:
            return pulled, push()
        except RemoteAhead:
            time.sleep(random.uniform(0, _PAUSE_SECONDS * attempt))  # Or the losers would collide again.
            pulled = _combined(pulled, pull())
    return pulled, push()


def _combined(first: PullReport, second: PullReport) -> PullReport:
    """Returns the second report, with the counts and flags of the first added to it."""
    totals = {}
    for name in PullReport.__struct_fields__:
        before, after = getattr(first, name), getattr(second, name)
        if isinstance(after, bool) and name != "remote_is_empty":
            after = before or after
        elif type(after) is int:
            after += before
        totals[name] = after
    return PullReport(**totals)
