"""Merges another machine's history into this one's, so that what either has removed stays removed."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lattice.commit.erasure.erasures import Erasures
from lattice.commit.merge import covers, in_format, merge_trees
from lattice.git.pack_writer import PackWriter
from lattice.history.ancestry import unshared
from lattice.redaction import Redactor
from lattice.removal.cascade import cascade_entries
from lattice.removal.entries import expiring_versions
from lattice.removal.filter import RemovalFilter
from lattice.removal.losses import Losses, count_losses
from lattice.removal.protection import Protection
from lattice.removal.publishing import RefState, RefTransaction, local_state
from lattice.removal.quotations import quotation_entries
from lattice.removal.retention import spared_expiries
from lattice.removal.rewriting import Rewrite, leaves_unchanged
from lattice.store.contents import Contents
from lattice.store.fanout import FanoutTree
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, new_commit, read_commit, walk
from lattice.system import clock
from objects_format.grow_only_sets import Removals

__all__ = ["Reconciled", "RefState", "local_state", "reconcile"]


class Reconciled(Struct, frozen=True, kw_only=True):
    """What a merge did. `snapshot` is the head's id, and `merged` says whether that snapshot is new.

    `expired` counts the conversations and observations that retention elsewhere took from this store, and
    `erased` those that `forget` took, with the texts that `redact` changed. `format_raised` says that the
    store has become one that release 1.0.0 refuses.
    """

    snapshot: str | None
    changed: bool
    merged: bool
    snapshots_received: int
    conversations_added: int
    conversations_changed: int
    artifacts_added: int
    expired: int
    erased: int
    format_raised: bool


class _Merge(NamedTuple):
    """An unpublished merge. The new head holds `contents`, and is one of `tips` or follows them."""

    tips: list[Commit]
    contents: Contents
    received: int
    state: RefState
    losses: Losses | None = None
    """None unless history was rewritten."""


class _Gains(NamedTuple):
    added: int
    changed: int


class _History(NamedTuple):
    """One of the two stores being merged: its refs, its newest snapshot, and that snapshot's contents."""

    state: RefState
    head: Commit | None
    contents: Contents

    @classmethod
    def read(cls, repository: Repository, state: RefState) -> "_History":
        head = read_commit(repository.objects, state.head) if state.head else None
        return cls(state, head, repository.contents(head))


def reconcile(
    repository: Repository, pack: PackWriter, theirs: RefState, *, prune: bool, message: str
) -> Reconciled:
    """Merges `theirs`, whose objects are in the store or in `pack`, and moves the refs.

    The caller holds the writer's lock, and calls `sweep` afterwards if the sweep marker exists. Without
    `prune`, a merge that would erase anything or lose a conversation raises `Declined` and changes nothing.
    """
    ours = local_state(repository)
    merger = _Merger(repository, ours, theirs)
    merge = merger.without_rewriting() or merger.with_rewriting()
    losses = merge.losses or Losses()
    if not prune:
        losses.require_consent()
    head = _merged_head(merge, message)
    state = merge.state._replace(head=head.name if head else None)
    transaction = RefTransaction(repository, pack, ours, state)
    if merge.losses is not None:
        transaction.check(erasing=losses.erased > 0)
    before = merger.ours.contents
    after = merge.contents
    conversations = _count_gains(before.conversations, after.conversations)
    result = Reconciled(
        snapshot=head.snapshot.id if head else None,
        changed=state != ours,
        merged=head is not None and head not in merge.tips,
        snapshots_received=merge.received,
        conversations_added=conversations.added,
        conversations_changed=conversations.changed,
        artifacts_added=_count_gains(before.artifacts, after.artifacts).added,
        expired=losses.expired,
        erased=losses.erased,
        format_raised=before.root is not None and after.format > before.format,
    )
    transaction.publish(sweep=merge.losses is not None, loses_content=losses.erased + losses.expired > 0)
    return result


def _merged_head(merge: _Merge, message: str) -> Commit | None:
    """Returns the only tip if its tree equals the merged tree, and otherwise a new commit.

    Even a single tip differs if it lacks something that is protected on the other side.
    """
    if merge.contents.root is None:
        return None
    if [tip.snapshot.tree for tip in merge.tips] == [merge.contents.root]:
        return merge.tips[0]
    message = Redactor(secrets=merge.state.removals.secrets).clean_text(message)
    return new_commit(merge.contents, merge.tips, message, time=clock.now(), host=clock.hostname())


def _count_gains(before: FanoutTree, after: FanoutTree) -> _Gains:
    """Counts the items of `after` that are new, and those that have changed."""
    was_there = [old is not None for _, old, new in after.changes_since(before) if new]
    return _Gains(added=was_there.count(False), changed=was_there.count(True))


class _Merger:
    """Works out the merge of two histories, without publishing it."""

    def __init__(self, repository: Repository, ours: RefState, theirs: RefState) -> None:
        self._repository = repository
        self.ours = _History.read(repository, ours)
        self._theirs = _History.read(repository, theirs)
        self._trees = [self.ours.contents, self._theirs.contents]
        self._union = RefState(None, ours.removals.union(theirs.removals), ours.tags.union(theirs.tags))
        self._protection = Protection(repository, (ours.head, theirs.head), self._union.tags)

    def without_rewriting(self) -> _Merge | None:
        """Returns the merge as git would make it, or None if either history has removals to catch up on."""
        ours, theirs = self.ours, self._theirs
        if _lacks_removals(ours, theirs) or _lacks_removals(theirs, ours):
            return None
        if ours.head and theirs.head:
            return self._fast_forward_or_merge(ours.head, theirs.head)
        tips = [head for head in (ours.head, theirs.head) if head]
        received = sum(1 for _ in walk(self._repository.objects, theirs.state.head))
        return _Merge(tips, merge_trees(*self._trees), received, self._union)

    def _fast_forward_or_merge(self, our_head: Commit, their_head: Commit) -> _Merge | None:
        """Merges two histories that have the same removal list. Returns None if it takes a rewrite."""
        our_tree, their_tree = self._trees
        only_ours, only_theirs = unshared(self._repository.objects, our_head.name, their_head.name)
        ids = [commit.snapshot.id for commit in only_ours + only_theirs]
        if len(set(ids)) < len(ids):
            # One snapshot has two commits: a tag, lease or setting protected something on one side only.
            return None
        # Both sides know every expiry, so whatever either still holds, it has chosen to keep.
        removals = replace(self._union.removals, expired_observations=frozenset())
        removal_filter = RemovalFilter(removals, self._trees, self._protection)
        if any(removal_filter.drops_snapshot(commit.snapshot.id) for commit in only_ours):
            return None
        if their_head not in only_theirs:
            return _Merge([our_head], our_tree, received=0, state=self._union)
        if not leaves_unchanged(removal_filter, their_tree, since=our_tree):
            return None
        if our_head not in only_ours:
            # Only a removal may take anything, so their snapshots are not trusted to hold all of ours.
            contents = their_tree if covers(their_tree, our_tree) else merge_trees(our_tree, their_tree)
            return _Merge([their_head], contents, len(only_theirs), self._union)
        return _Merge(
            [our_head, their_head], merge_trees(our_tree, their_tree), len(only_theirs), self._union
        )

    def with_rewriting(self) -> _Merge:
        """Returns the merge of both histories after each has been filtered through both removal lists."""
        ours, theirs = self.ours, self._theirs
        removals = self._completed_list()
        spared = spared_expiries(self._repository, ours.state, theirs.state, self._trees)
        removal_filter = RemovalFilter(removals.difference(spared), self._trees, self._protection)
        redactor = removal_filter.redactor
        rewrite = Rewrite(self._repository, removal_filter)

        # Ours goes first and is counted at once, because only a change on our side is a loss.
        our_tree = rewrite.add_history(ours.head)
        our_tags = redactor.tags(ours.state.tags)
        our_snapshots = rewrite.snapshots
        redacted_here = redactor.changes

        contents = merge_trees(our_tree, rewrite.add_history(theirs.head))
        tags = our_tags.union(redactor.tags(theirs.state.tags))
        received = sum(not removal_filter.drops_snapshot(name) for name in rewrite.snapshots - our_snapshots)
        state = RefState(None, removals.union(redactor.entries()), tags)
        losses = count_losses(ours.contents, contents, removal_filter, redacted_here)
        version = state.removals.format
        return _Merge(rewrite.finish(version), in_format(contents, version), received, state, losses)

    def _completed_list(self) -> Removals:
        """Returns both removal lists, with what their authors would have named had they seen both sides."""
        removals = self._union.removals
        removals = removals.union(cascade_entries(removals, self._trees))
        ours, theirs = self.ours.state.removals, self._theirs.state.removals
        if Erasures(ours).cited != Erasures(theirs).cited:
            removals = removals.union(quotation_entries(self._repository, self._trees, removals))
        removals = removals.union(self._outgrown_versions(stale=self.ours, current=self._theirs))
        return removals.union(self._outgrown_versions(stale=self._theirs, current=self.ours))

    def _outgrown_versions(self, stale: _History, current: _History) -> Removals:
        """Returns expiries for the early versions that `stale` has of conversations that `current` expired.

        `gc` could not name those versions, because it had already thinned the snapshots that held them.
        """
        removals = current.state.removals
        gone = {
            name
            for name in {entry.conversation for entry in removals.expired_versions}
            if stale.contents.conversations.get(name) and not current.contents.conversations.get(name)
        }
        history = walk(self._repository.objects, stale.state.head)
        thinned = (commit for commit in history if commit.snapshot.id in removals.expired_snapshots)
        return expiring_versions(map(self._repository.contents, thinned), gone)


def _lacks_removals(history: _History, other: _History) -> bool:
    """Tells whether `history` has snapshots that have not been through all of the other's removals."""
    lacking = other.state.removals.difference(history.state.removals)
    return history.head is not None and bool(replace(lacking, aliases=frozenset()))  # Aliases remove nothing.
