"""Which snapshots to keep. The rules are a union: one reason is enough."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from datetime import datetime

from lattice.store.config import RetentionSettings, duration_milliseconds
from lattice.system import clock
from objects_format.commits import Snapshot

_AUTOMATIC_GRACE = 7 * clock.DAY

_Period = Callable[[datetime], Hashable]


def has_keep_rule(policy: RetentionSettings) -> bool:
    rules = (policy.keep_last, policy.keep_daily, policy.keep_weekly, policy.keep_monthly, policy.keep_within)
    return any(rules)


def kept_snapshots(history: Sequence[Snapshot], policy: RetentionSettings, now: int) -> set[str]:
    """The ids that `policy` keeps of a history in the order of `lattice log`. The head always stays."""
    if not history:
        return set()
    kept = _by_rules(history, policy, now) if has_keep_rule(policy) else _by_default(history, now)
    return {history[0].id, *(snapshot.id for snapshot in kept)}


def _by_default(history: Sequence[Snapshot], now: int) -> Iterator[Snapshot]:
    yield from (s for s in history if not s.automatic or now - s.time <= _AUTOMATIC_GRACE)
    yield from _last_of_each([s for s in history if s.automatic], datetime.date)


def _by_rules(history: Sequence[Snapshot], policy: RetentionSettings, now: int) -> Iterator[Snapshot]:
    periods: list[tuple[int | None, _Period]] = [
        (policy.keep_daily, datetime.date),
        (policy.keep_weekly, lambda moment: moment.isocalendar()[:2]),
        (policy.keep_monthly, lambda moment: (moment.year, moment.month)),
    ]
    yield from history[: policy.keep_last or 0]
    for count, period in periods:
        yield from _last_of_each(history, period)[: count or 0]
    if policy.keep_within and (duration := duration_milliseconds(policy.keep_within)):
        # From the newest snapshot, so that a store left alone for a year does not lose them all.
        newest = max((s.time for s in history if s.time <= now), default=now)
        yield from (s for s in history if s.time > newest - duration)


def _last_of_each(history: Sequence[Snapshot], period: _Period) -> list[Snapshot]:
    """The newest snapshot of each period that has one, newest first."""
    last: dict[Hashable, Snapshot] = {}
    for snapshot in sorted(history, key=lambda snapshot: -snapshot.time):
        last.setdefault(period(clock.to_datetime(snapshot.time)), snapshot)
    return list(last.values())
