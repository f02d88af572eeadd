"""`gc`: plans what the retention settings take, removes it, and repacks so that the space is free."""

from collections.abc import Iterator

from msgspec import Struct

from lattice.commit.upkeep import repack_as_writer
from lattice.git.refs import MAIN
from lattice.removal.entries import entries_for, expiring_versions
from lattice.removal.filter import RemovalFilter
from lattice.removal.reachability import reachable, require_sound
from lattice.removal.removal import Removal, removing
from lattice.removal.retention import Expiry, expire_artifacts, has_keep_rule, kept_snapshots
from lattice.removal.tidiness import is_tidy, note_tidy
from lattice.store.config import RetentionSettings
from lattice.store.contents import Contents, StoredConversation
from lattice.store.leases import Leases
from lattice.store.repository import Repository
from lattice.store.snapshots import walk
from lattice.system import clock
from lattice.system.files import folder_size
from lattice.text.formatting import plural
from objects_format.grow_only_sets import Removals

_EXPIRED_EARLIER = "expired earlier, and is no longer protected"


class GcReport(Struct, frozen=True, kw_only=True):
    """What `gc` removed, or would remove. `plan` gives the reason for each removal.

    In a dry run, `bytes_freed` is an estimate. `artifact_bytes` is what the quota counts afterwards, and
    `pinned_bytes` the part of it that tags, leases and receipts hold. `git_refs` were made with plain git,
    and keep whatever they lead to.
    """

    snapshots_removed: list[str]
    conversations_removed: list[str]
    artifacts_removed: list[str]
    bytes_freed: int
    pinned_bytes: int
    quota_satisfied: bool
    artifact_bytes: int
    quota_bytes: int
    plan: list[Expiry]
    git_refs: list[str]
    dry_run: bool


def gc(repository: Repository, policy: RetentionSettings, *, dry_run: bool = False) -> GcReport:
    """Removes what `policy` no longer keeps, and repacks.

    The caller holds the writer's lock. Nothing is deleted if anything reachable is missing or damaged.
    """
    before = _stored_bytes(repository)
    with removing(repository) as removal:
        plan = RetentionPlan(removal, policy, clock.now())
        after = before
        if plan.items or removal.folds_pending or not is_tidy(repository):
            if plan.entries:
                # The check at the end covers only what stays, and damage may be why something seems due.
                require_sound(repository, reachable(repository, [repository.refs.get(MAIN)]))
                removal.rewrite(plan.filter(), plan.entries)
            after = removal.conclude(erasing=False, dry_run=dry_run).size
    if not dry_run:
        Leases(repository.path).drop_dead()
    if removal.published:
        repack_as_writer(repository)
        note_tidy(repository)
        after = _stored_bytes(repository)
    return GcReport(
        snapshots_removed=_ids(plan, "snapshot"),
        conversations_removed=_ids(plan, "conversation"),
        artifacts_removed=_ids(plan, "artifact"),
        bytes_freed=max(0, before - after),
        pinned_bytes=plan.pinned_bytes,
        quota_satisfied=plan.artifact_bytes <= policy.artifact_quota_bytes,
        artifact_bytes=plan.artifact_bytes,
        quota_bytes=policy.artifact_quota_bytes,
        plan=plan.items,
        git_refs=sorted(repository.refs.others()),
        dry_run=dry_run,
    )


class RetentionPlan:
    """What is due to expire: `entries` for the removal list, and `items` to show the user."""

    def __init__(self, removal: Removal, policy: RetentionSettings, now: int) -> None:
        self._removal = removal
        self._policy = policy
        self._now = now
        self._objects = removal.contents.objects
        tip = removal.head.name if removal.head else None
        self._history = [commit.snapshot for commit in walk(self._objects, tip)]
        self.items: list[Expiry] = []
        self.artifact_bytes = 0
        self.pinned_bytes = 0
        # Earlier expiries of snapshots and tool results may be another machine's, so only the policy counts.
        self.entries = Removals(expired_versions=removal.removals.expired_versions)
        self._plan_snapshots()
        self._plan_conversations()
        self._plan_artifacts()  # Last, since a receipt protects only while its conversation stays.

    def filter(self) -> RemovalFilter:
        """Returns a filter that applies the entries planned so far."""
        return self._removal.filter_for(self.entries)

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
        """Expires every version in history of each due conversation, since another machine may be at any."""
        if self._policy.conversation_days or self.entries.expired_versions:
            items = list(self._due_conversations())
            trees = (Contents(self._objects, snapshot.tree) for snapshot in self._history)
            self._add(items, expiring_versions(trees, {item.id for item in items}))

    def _due_conversations(self) -> Iterator[Expiry]:
        """Yields the unprotected conversations that are idle, or that an earlier `gc` had expired."""
        days = self._policy.conversation_days
        earlier = self.filter()
        for conversation, time in self._last_active():
            if self._removal.protection.covers(conversation.id, conversation.node.session):
                continue
            if days and self._now - time > days * clock.DAY:
                reason = f"idle for more than {plural(days, 'day')}"
            elif not earlier.kept_versions(conversation):
                reason = _EXPIRED_EARLIER
            else:
                continue
            yield Expiry("conversation", conversation.id, clock.iso(time), conversation.newest.title, reason)

    def _last_active(self) -> Iterator[tuple[StoredConversation, int]]:
        """Yields each conversation with the time of its last event or, if undated, of its last change."""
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
        """Returns when each of these conversations first stood in a snapshot as it does in the head."""
        times: dict[str, int] = {}
        if not names:
            return times
        head = self._removal.contents
        previous = Contents(self._objects, None)
        for snapshot in reversed(self._history):
            tree = Contents(self._objects, snapshot.tree)
            for name, _, folder in tree.conversations.changes_since(previous.conversations):
                if name in names and folder == head.conversations.get(name):
                    times.setdefault(name, snapshot.time)
            previous = tree
        return times

    def _plan_artifacts(self) -> None:
        """Expires the tool results that are too old or beyond the quota, and counts the bytes that stay."""
        observations = self._removal.contents.all_observations()
        artifacts = expire_artifacts(observations, self._policy, self._now, protects=self.filter().protects)
        self.pinned_bytes = sum(artifact.size for artifact in artifacts if artifact.is_pinned)
        self.artifact_bytes = sum(artifact.size for artifact in artifacts if artifact.stays)
        items = [item for artifact in artifacts for item in artifact.expiries()]
        entries = entries_for(observation for artifact in artifacts for observation in artifact.reasons)
        self._add(items, Removals(expired_observations=entries))


def _ids(plan: RetentionPlan, kind: str) -> list[str]:
    return [item.id for item in plan.items if item.kind == kind]


def _stored_bytes(repository: Repository) -> int:
    return folder_size(repository.objects.folder) + folder_size(repository.pending.artifact_folder.parent)
