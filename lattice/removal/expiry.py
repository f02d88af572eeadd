"""Which tool results a retention policy takes, by age and by quota, and why."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from msgspec import Struct

from lattice.store.config import RetentionSettings
from lattice.system import clock
from lattice.text.formatting import plural, size
from objects_format.content import Observation


class Expiry(Struct, frozen=True):
    """One thing that goes. An `observation` is listed only when its artifact stays for another."""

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
) -> list["Artifact"]:
    """Every artifact, with the reasons why its observations are due by age or by quota."""
    observers: dict[str, list[Observation]] = defaultdict(list)
    for observation in observations:
        observers[observation.artifact].append(observation)
    artifacts = [Artifact(seen, protects) for seen in observers.values()]
    artifacts.sort(key=lambda artifact: (artifact.latest.time, artifact.latest.artifact))
    days, quota = policy.artifact_days, policy.artifact_quota_bytes
    for artifact in artifacts:
        artifact.expire(f"older than {plural(days, 'day')}", lambda seen: seen.time < now - days * clock.DAY)
    total = sum(artifact.size for artifact in artifacts if artifact.stays)
    for artifact in artifacts:
        if total > quota and artifact.stays and not artifact.is_pinned:
            artifact.expire(f"oldest beyond the quota of {size(quota)}", lambda _: True)
            total -= artifact.size
    return artifacts


class Artifact:
    """An artifact goes with the last of its observations."""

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
        return len(self._unprotected) < len(self._observations)

    @property
    def stays(self) -> bool:
        return len(self.reasons) < len(self._observations)

    def expire(self, reason: str, is_due: Callable[[Observation], bool]) -> None:
        for observation in filter(is_due, self._unprotected):
            self.reasons.setdefault(observation, reason)

    def expiries(self) -> Iterator[Expiry]:
        for observation, reason in self.reasons.items():
            label = f"{size(self.size)} from {observation.tool}" if observation.tool else size(self.size)
            if self.stays:
                yield Expiry("observation", observation.id, clock.iso(observation.time), label, reason)
            elif observation is self.latest:
                yield Expiry("artifact", observation.artifact, clock.iso(observation.time), label, reason)
