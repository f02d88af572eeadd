"""Plans what retention takes, and says why. Nothing here changes the store."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from lattice import clock
from lattice.history.removal.entries import ListedObservations, entries_for
from lattice.history.removal.removal import Removal
from lattice.history.removal.sieve import Sieve
from lattice.history.removal.thinning import has_keep_rule, kept_snapshots
from lattice.history.removal.trees import expiring_versions
from lattice.phrases import plural, size
from lattice.store.config import RetentionSettings
from lattice.store.contents import Contents, StoredConversation
from lattice.store.snapshots import walk
from objects_format.content import Observation
from objects_format.ledgers import Removals

_EARLIER = "expired earlier, and is no longer protected"


class Expiry(Struct, frozen=True):
    """One thing that goes. An `observation` is listed only when its artifact stays for another."""

    kind: Literal["snapshot", "conversation", "artifact", "observation"]
    id: str
    time: str
    label: str
    reason: str


class Plan:
    """`entries` are all the expiries in force, old and new, and `sieve` applies them."""

    def __init__(self, removal: Removal, policy: RetentionSettings, now: int) -> None:
        self._removal = removal
        self._policy = policy
        self._now = now
        self._objects = removal.contents.objects
        self._history = [c.snapshot for c in walk(self._objects, removal.head.name if removal.head else None)]
        self.items: list[Expiry] = []
        self.artifact_bytes = self.pinned_bytes = 0
        self.entries = Removals(
            expired_snapshots=removal.removals.expired_snapshots - {s.id for s in self._history[:1]},
            expired_observations=removal.removals.expired_observations,
            expired_versions=removal.removals.expired_versions,
        )
        self._plan_snapshots()
        self._plan_conversations()
        self._plan_artifacts()  # Last, since a receipt protects only while its conversation stays.

    def sieve(self) -> Sieve:
        return self._removal.sieve(self.entries)

    def _add(self, items: list[Expiry], entries: Removals) -> None:
        self.items += items
        self.entries = self.entries.union(entries)

    def _plan_snapshots(self) -> None:
        items = list(self._due_snapshots())
        self._add(items, Removals(expired_snapshots=frozenset(item.id for item in items)))

    def _due_snapshots(self) -> Iterator[Expiry]:
        kept = kept_snapshots(self._history, self._policy, self._now)
        rule = "no keep rule holds it" if has_keep_rule(self._policy) else "a hook made a later one that day"
        for snapshot in self._history:
            is_due = snapshot.id not in kept or snapshot.id in self.entries.expired_snapshots
            if is_due and snapshot.id not in self._removal.protection.snapshots:
                reason = _EARLIER if snapshot.id in kept else rule
                yield Expiry("snapshot", snapshot.id, clock.iso(snapshot.time), snapshot.message, reason)

    def _plan_conversations(self) -> None:
        """Names every version in history, since another machine may still be at any of them."""
        if self._policy.conversation_days or self.entries.expired_versions:
            items = list(self._due_conversations())
            trees = (Contents(self._objects, snapshot.tree) for snapshot in self._history)
            self._add(items, expiring_versions(trees, {item.id for item in items}))

    def _due_conversations(self) -> Iterator[Expiry]:
        days, earlier = self._policy.conversation_days, self.sieve()
        for conversation, time in self._last_active():
            if self._removal.protection.covers(conversation.id, conversation.node.session):
                continue
            is_idle = days and self._now - time > days * clock.DAY
            if is_idle or not earlier.kept_versions(conversation):
                reason = f"idle for more than {plural(days, 'day')}" if days and is_idle else _EARLIER
                title = conversation.newest.title
                yield Expiry("conversation", conversation.id, clock.iso(time), title, reason)

    def _last_active(self) -> Iterator[tuple[StoredConversation, int]]:
        """Each conversation with the time of its last event, or for want of one, of its last change."""
        undated: dict[str, StoredConversation] = {}
        for conversation in self._removal.contents.all_conversations():
            ends = [version.outline.end for version in conversation.versions.values()]
            if None in ends:
                undated[conversation.id] = conversation
            else:
                yield conversation, max(end for end in ends if end is not None)
        changed = self._last_changes(set(undated))
        yield from ((conversation, changed[name]) for name, conversation in undated.items())

    def _last_changes(self, names: set[str]) -> dict[str, int]:
        """The time of the oldest snapshot that holds each of these conversations as the head does."""
        times: dict[str, int] = {}
        head, previous = self._removal.contents, Contents(self._objects, None)
        for snapshot in reversed(self._history) if names else ():
            tree = Contents(self._objects, snapshot.tree)
            for name, _, folder in tree.conversations.changes_since(previous.conversations):
                if name in names and folder == head.conversations.get(name):
                    times.setdefault(name, snapshot.time)
            previous = tree
        return times

    def _plan_artifacts(self) -> None:
        artifacts = self._artifacts()
        days, quota = self._policy.artifact_days, self._policy.artifact_quota_bytes
        cutoff = self._now - days * clock.DAY
        earlier = ListedObservations(self.entries.expired_observations)
        for artifact in artifacts:
            artifact.expire(f"older than {plural(days, 'day')}", lambda seen: seen.time < cutoff)
            artifact.expire(_EARLIER, earlier.__contains__)
        self.pinned_bytes = sum(artifact.size for artifact in artifacts if artifact.is_pinned)
        self.artifact_bytes = sum(artifact.size for artifact in artifacts if artifact.stays)
        for artifact in artifacts:
            if self.artifact_bytes > quota and artifact.stays and not artifact.is_pinned:
                artifact.expire(f"oldest beyond the quota of {size(quota)}", lambda _: True)
                self.artifact_bytes -= artifact.size
        items = [item for artifact in artifacts for item in artifact.expiries()]
        entries = entries_for(observation for artifact in artifacts for observation in artifact.reasons)
        self._add(items, Removals(expired_observations=entries))

    def _artifacts(self) -> list["_Artifact"]:
        """The one that was last seen longest ago comes first."""
        observers: dict[str, list[Observation]] = defaultdict(list)
        for observation in self._removal.contents.all_observations():
            observers[observation.artifact].append(observation)
        sieve = self.sieve()
        artifacts = (_Artifact(observations, sieve) for observations in observers.values())
        return sorted(artifacts, key=lambda artifact: (artifact.latest.time, artifact.latest.artifact))


class _Artifact:
    """An artifact goes with the last of its observations."""

    def __init__(self, observations: list[Observation], sieve: Sieve) -> None:
        self.latest = max(observations, key=lambda observation: observation.time)
        self.size = self.latest.size
        self.reasons: dict[Observation, str] = {}
        self._count = len(observations)
        self._unprotected = [observation for observation in observations if not sieve.protects(observation)]

    @property
    def is_pinned(self) -> bool:
        return len(self._unprotected) < self._count

    @property
    def stays(self) -> bool:
        return len(self.reasons) < self._count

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
