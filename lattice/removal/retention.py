"""Applies the retention settings: which tool results expire, which snapshots stay, and what a merge spares.

Nothing here changes the store. `gc` turns these answers into entries of the removal list.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from lattice.removal.entries import ListedObservations
from lattice.removal.publishing import RefState
from lattice.store.config import RetentionSettings, duration_milliseconds
from lattice.store.contents import Contents
from lattice.store.repository import Repository
from lattice.store.snapshots import walk
from lattice.system import clock
from lattice.text.formatting import plural, size
from objects_format.commits import Snapshot
from objects_format.content import Observation
from objects_format.grow_only_sets import Removals

_AUTOMATIC_GRACE = 7 * clock.DAY

_Period = Callable[[datetime], Hashable]


class Expiry(Struct, frozen=True):
    """One line of `gc`'s plan. An `observation` is listed only if its artifact stays for another one."""

    kind: Literal["snapshot", "conversation", "artifact", "observation"]
    id: str
    time: str
    label: str
    reason: str


def expire_artifacts(
    observations: Iterable[Observation],
    policy: RetentionSettings,
    now: int,
    *,
    protects: Callable[[Observation], bool],
) -> list["ArtifactRetention"]:
    """Returns every artifact, oldest first, with the observations that are due by age or by quota marked."""
    observers: dict[str, list[Observation]] = defaultdict(list)
    for observation in observations:
        observers[observation.artifact].append(observation)
    artifacts = [ArtifactRetention(group, protects) for group in observers.values()]
    artifacts.sort(key=lambda artifact: (artifact.latest.time, artifact.latest.artifact))
    days = policy.artifact_days
    quota = policy.artifact_quota_bytes
    for artifact in artifacts:
        artifact.expire(f"older than {plural(days, 'day')}", before=now - days * clock.DAY)
    total = sum(artifact.size for artifact in artifacts if artifact.stays)
    for artifact in artifacts:
        if total > quota and artifact.stays and not artifact.is_pinned:
            artifact.expire(f"oldest beyond the quota of {size(quota)}")
            total -= artifact.size
    return artifacts


class ArtifactRetention:
    """What retention decides for one artifact, which goes with the last of its observations.

    `reasons` holds the observations that are due, and why.
    """

    def __init__(self, observations: list[Observation], protects: Callable[[Observation], bool]) -> None:
        self.latest = max(observations, key=lambda observation: observation.time)
        self.size = self.latest.size
        self.reasons: dict[Observation, str] = {}
        self._observations = observations
        self._unprotected = [observation for observation in observations if not protects(observation)]

    @property
    def kept(self) -> list[Observation]:
        return [observation for observation in self._observations if observation not in self.reasons]

    @property
    def is_pinned(self) -> bool:
        """Whether a tag, a lease or a receipt protects any of its observations."""
        return len(self._unprotected) < len(self._observations)

    @property
    def stays(self) -> bool:
        return len(self.reasons) < len(self._observations)

    def expire(self, reason: str, *, before: int | None = None) -> None:
        """Marks the unprotected observations as due: those older than `before`, or else all."""
        for observation in self._unprotected:
            if before is None or observation.time < before:
                self.reasons.setdefault(observation, reason)

    def expiries(self) -> Iterator[Expiry]:
        """Yields the plan's lines: one for the artifact if it goes, or else one for each due observation."""
        for observation, reason in self.reasons.items():
            label = f"{size(self.size)} from {observation.tool}" if observation.tool else size(self.size)
            if self.stays:
                yield Expiry("observation", observation.id, clock.iso(observation.time), label, reason)
            elif observation is self.latest:
                yield Expiry("artifact", observation.artifact, clock.iso(observation.time), label, reason)


def has_keep_rule(policy: RetentionSettings) -> bool:
    rules = (policy.keep_last, policy.keep_daily, policy.keep_weekly, policy.keep_monthly, policy.keep_within)
    return any(rules)


def kept_snapshots(history: Sequence[Snapshot], policy: RetentionSettings, now: int) -> set[str]:
    """Returns the ids of the snapshots that `policy` keeps. `history` is in the order of `lattice log`.

    The head always stays. The rules are a union: one reason to keep a snapshot is enough.
    """
    if not history:
        return set()
    kept = _kept_by_rules(history, policy, now) if has_keep_rule(policy) else _kept_by_default(history, now)
    return {history[0].id, *(snapshot.id for snapshot in kept)}


def _kept_by_default(history: Sequence[Snapshot], now: int) -> Iterator[Snapshot]:
    """Yields all that a person made. Of those that hooks made, yields the last week's, then one a day."""
    for snapshot in history:
        if not snapshot.automatic or now - snapshot.time <= _AUTOMATIC_GRACE:
            yield snapshot
    automatic = [snapshot for snapshot in history if snapshot.automatic]
    yield from _newest_per_period(automatic, datetime.date)


def _kept_by_rules(history: Sequence[Snapshot], policy: RetentionSettings, now: int) -> Iterator[Snapshot]:
    """Yields the snapshots that each `keep_*` rule holds."""
    periods: list[tuple[int | None, _Period]] = [
        (policy.keep_daily, datetime.date),
        (policy.keep_weekly, lambda time: time.isocalendar()[:2]),
        (policy.keep_monthly, lambda time: (time.year, time.month)),
    ]
    yield from history[: policy.keep_last or 0]
    for count, period in periods:
        yield from _newest_per_period(history, period)[: count or 0]
    if policy.keep_within and (duration := duration_milliseconds(policy.keep_within)):
        # Count from the newest snapshot, so that a store left alone for a year does not lose them all.
        newest = max((snapshot.time for snapshot in history if snapshot.time <= now), default=now)
        yield from (snapshot for snapshot in history if snapshot.time > newest - duration)


def _newest_per_period(history: Sequence[Snapshot], period: _Period) -> list[Snapshot]:
    """Returns the newest snapshot of each day, week or month that has one, newest first."""
    last: dict[Hashable, Snapshot] = {}
    for snapshot in sorted(history, key=lambda snapshot: -snapshot.time):
        last.setdefault(period(clock.to_datetime(snapshot.time)), snapshot)
    return list(last.values())


def spared_expiries(
    repository: Repository, ours: RefState, theirs: RefState, trees: list[Contents]
) -> Removals:
    """Returns the expiries that a merge must not apply, because some machine still keeps the thing.

    Those are what our own settings keep, and what the other side holds although its list names it. If we
    dropped the latter, the two stores would rewrite each other for ever.
    """
    listed = ours.removals.union(theirs.removals)
    snapshots = _spared_snapshots(repository, ours, theirs) if listed.expired_snapshots else set()
    observations = _spared_observations(repository, theirs, *trees) if listed.expired_observations else set()
    return Removals(
        expired_snapshots=listed.expired_snapshots & snapshots,
        expired_observations=frozenset(e for e in listed.expired_observations if e.id in observations),
    )


def _spared_snapshots(repository: Repository, ours: RefState, theirs: RefState) -> set[str]:
    """Returns the ids of the snapshots to spare. Our keep rules count both histories, as if merged."""
    objects = repository.objects
    both = {commit.snapshot.id: commit.snapshot for commit in walk(objects, theirs.head, ours.head)}
    kept = kept_snapshots(list(both.values()), repository.settings().retention, clock.now())
    here = {commit.snapshot.id for commit in walk(objects, ours.head)}
    there = {commit.snapshot.id for commit in walk(objects, theirs.head)}
    return (here & kept) | (there & theirs.removals.expired_snapshots)


def _spared_observations(
    repository: Repository, theirs: RefState, our_tree: Contents, their_tree: Contents
) -> set[str]:
    """Returns the ids of the observations to spare."""
    policy = repository.settings().retention
    artifacts = expire_artifacts(our_tree.all_observations(), policy, clock.now(), protects=lambda _: False)
    here = {observation.id for artifact in artifacts for observation in artifact.kept}
    listed_there = ListedObservations(theirs.removals.expired_observations)
    return here | {
        observation.id for observation in their_tree.all_observations() if observation in listed_there
    }
