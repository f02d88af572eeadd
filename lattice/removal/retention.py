"""Plans what retention takes, and says why. Nothing here changes the store."""

from collections.abc import Iterator

from lattice.removal.entries import entries_for
from lattice.removal.expiry import Expiry, expire_artifacts
from lattice.removal.filter import RemovalFilter
from lattice.removal.removal import Removal
from lattice.removal.thinning import has_keep_rule, kept_snapshots
from lattice.removal.trees import expiring_versions
from lattice.store.config import RetentionSettings
from lattice.store.contents import Contents, StoredConversation
from lattice.store.snapshots import walk
from lattice.system import clock
from lattice.text.formatting import plural
from objects_format.ledgers import Removals

_EARLIER = "expired earlier, and is no longer protected"


class RetentionPlan:
    """`entries` are the expiries that are due, and `sieve` applies them."""

    def __init__(self, removal: Removal, policy: RetentionSettings, now: int) -> None:
        self._removal = removal
        self._policy = policy
        self._now = now
        self._objects = removal.contents.objects
        self._history = [c.snapshot for c in walk(self._objects, removal.head.name if removal.head else None)]
        self.items: list[Expiry] = []
        self.artifact_bytes = self.pinned_bytes = 0
        # Earlier expiries of snapshots and tool results may be another machine's, so only the policy counts.
        self.entries = Removals(expired_versions=removal.removals.expired_versions)
        self._plan_snapshots()
        self._plan_conversations()
        self._plan_artifacts()  # Last, since a receipt protects only while its conversation stays.

    def sieve(self) -> RemovalFilter:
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
            if snapshot.id not in kept and snapshot.id not in self._removal.protection.snapshots:
                yield Expiry("snapshot", snapshot.id, clock.iso(snapshot.time), snapshot.message, rule)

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
        observations = self._removal.contents.all_observations()
        artifacts = expire_artifacts(observations, self._policy, self._now, protects=self.sieve().protects)
        self.pinned_bytes = sum(artifact.size for artifact in artifacts if artifact.is_pinned)
        self.artifact_bytes = sum(artifact.size for artifact in artifacts if artifact.stays)
        items = [item for artifact in artifacts for item in artifact.expiries()]
        entries = entries_for(observation for artifact in artifacts for observation in artifact.reasons)
        self._add(items, Removals(expired_observations=entries))
