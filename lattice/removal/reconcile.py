"""Merges another machine's history into this one's, so that what either has removed stays removed."""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lattice.commit.merge import covers, in_format, joined
from lattice.git.packs import PackWriter
from lattice.history.ancestry import unshared
from lattice.redaction import Redactor
from lattice.removal.cascade import with_cascade
from lattice.removal.filter import RemovalFilter
from lattice.removal.losses import Losses, count_losses
from lattice.removal.protection import Protection
from lattice.removal.publishing import RefState, RefTransaction, local_state
from lattice.removal.rewriting import Rewrite
from lattice.removal.sparing import spared
from lattice.removal.trees import expiring_versions, passes
from lattice.store.contents import Contents
from lattice.store.fanout import FanoutTree
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, new_commit, read_commit, walk
from lattice.system import clock
from objects_format.ledgers import Removals

__all__ = ["Reconciled", "RefState", "local_state", "reconcile"]


class Reconciled(Struct, frozen=True, kw_only=True):
    """`snapshot` is the head's id, and `merged` says whether it had to be made.

    `expired` counts the conversations and observations that retention elsewhere took from this store,
    and `erased` those that `forget` took, with the texts that `redact` changed. `format_raised` says
    that the store has become one that release 1.0.0 refuses.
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
    """What the new head is to hold, and the commits that it is to be, or to follow."""

    tips: list[Commit]
    contents: Contents
    received: int
    state: RefState
    losses: Losses | None = None
    """None unless history was rewritten."""


def reconcile(
    repository: Repository, pack: PackWriter, theirs: RefState, *, prune: bool, message: str
) -> Reconciled:
    """Needs the writer's lock, and their objects in `pack`. Afterwards, `sweep` if the marker is there.

    Without `prune` it declines, and finishes nothing, rather than erase or lose a conversation.
    """
    ours = local_state(repository)
    sides = _Sides(repository, ours, theirs)
    merge = sides.without_rewriting() or sides.rewritten()
    losses = merge.losses or Losses()
    if not prune:
        losses.require_consent()
    head = _head(merge, message)
    state = merge.state._replace(head=head.name if head else None)
    proposal = RefTransaction(repository, pack, ours, state)
    if merge.losses is not None:
        proposal.check(erasing=losses.erased > 0)
    before, after = sides.trees[0], merge.contents
    added, changed = _gains(before.conversations, after.conversations)
    result = Reconciled(
        snapshot=head.snapshot.id if head else None,
        changed=state != ours,
        merged=head is not None and head not in merge.tips,
        snapshots_received=merge.received,
        conversations_added=added,
        conversations_changed=changed,
        artifacts_added=_gains(before.artifacts, after.artifacts)[0],
        expired=losses.expired,
        erased=losses.erased,
        format_raised=before.root is not None and after.format > before.format,
    )
    proposal.publish(sweep=merge.losses is not None)
    return result


def _head(merge: _Merge, message: str) -> Commit | None:
    """Even a lone tip needs a successor if it lacks something that is protected on the other side."""
    if merge.contents.root is None:
        return None
    if [tip.snapshot.tree for tip in merge.tips] == [merge.contents.root]:
        return merge.tips[0]
    message = Redactor(secrets=merge.state.removals.secrets).clean_text(message)
    return new_commit(merge.contents, merge.tips, message, time=clock.now(), host=clock.hostname())


def _gains(before: FanoutTree, after: FanoutTree) -> tuple[int, int]:
    """How many items are new, and how many have changed."""
    was_there = [old is not None for _, old, new in after.changes_since(before) if new]
    return was_there.count(False), was_there.count(True)


class _Sides:
    """Ours and theirs, always in that order."""

    def __init__(self, repository: Repository, ours: RefState, theirs: RefState) -> None:
        self._repository = repository
        self._states = ours, theirs
        self._heads = [read_commit(repository.objects, s.head) if s.head else None for s in self._states]
        self.trees = [repository.contents(head) for head in self._heads]
        self._union = RefState(None, ours.removals.union(theirs.removals), ours.tags.union(theirs.tags))
        self._protection = Protection(repository, (ours.head, theirs.head), self._union.tags)

    def without_rewriting(self) -> _Merge | None:
        """The merge as git would make it, if both histories have been through the same removals."""
        (ours, theirs), (our_head, their_head) = self._states, self._heads
        if (our_head and _is_behind(ours, theirs)) or (their_head and _is_behind(theirs, ours)):
            return None
        if our_head and their_head:
            return self._extended(our_head, their_head)
        received = sum(1 for _ in walk(self._repository.objects, theirs.head))
        return _Merge(list(filter(None, self._heads)), joined(*self.trees), received, self._union)

    def _extended(self, our_head: Commit, their_head: Commit) -> _Merge | None:
        only_ours, only_theirs = unshared(self._repository.objects, our_head.name, their_head.name)
        ids = [commit.snapshot.id for commit in only_ours + only_theirs]
        # A tag, lease or setting that one side had and the other had not makes them differ under one list.
        if len(set(ids)) < len(ids):
            return None
        # Both sides know every expiry, so whatever either still holds, it has chosen to keep.
        removals = replace(self._union.removals, expired_observations=frozenset())
        sieve = RemovalFilter(removals, self.trees, self._protection)
        if any(sieve.drops_snapshot(commit.snapshot.id) for commit in only_ours):
            return None
        if their_head not in only_theirs:
            return _Merge([our_head], self.trees[0], 0, self._union)
        if not passes(sieve, self.trees[1], since=self.trees[0]):
            return None
        if our_head not in only_ours:
            # Only a removal may take anything, so their snapshots are not trusted to hold all of ours.
            contents = self.trees[1] if covers(self.trees[1], self.trees[0]) else joined(*self.trees)
            return _Merge([their_head], contents, len(only_theirs), self._union)
        return _Merge([our_head, their_head], joined(*self.trees), len(only_theirs), self._union)

    def rewritten(self) -> _Merge:
        removals = self._completed_list()
        applied = removals.difference(spared(self._repository, *self._states, self.trees))
        sieve = RemovalFilter(applied, self.trees, self._protection)
        rewrite, scrubber = Rewrite(self._repository, sieve), sieve.scrubber
        our_tree, our_tags = rewrite.take(self._heads[0]), scrubber.tags(self._states[0].tags)
        known, redacted = rewrite.snapshots, scrubber.changes  # Only what it changed on our side is a loss.
        contents = joined(our_tree, rewrite.take(self._heads[1]))
        tags = our_tags.union(scrubber.tags(self._states[1].tags))
        received = sum(not sieve.drops_snapshot(name) for name in rewrite.snapshots - known)
        state = RefState(None, removals.union(scrubber.entries()), tags)
        losses = count_losses(self.trees[0], contents, sieve, removals, redacted)
        version = state.removals.format
        return _Merge(rewrite.finish(version), in_format(contents, version), received, state, losses)

    def _completed_list(self) -> Removals:
        """Both lists, with what their authors would have named had they seen the other side."""
        removals = self._union.removals
        return (
            removals.union(with_cascade(removals, self.trees))
            .union(self._outgrown_versions(stale=0, current=1))
            .union(self._outgrown_versions(stale=1, current=0))
        )

    def _outgrown_versions(self, stale: int, current: int) -> Removals:
        """Early versions of expired conversations, which `gc` missed because their snapshots had gone."""
        removals = self._states[current].removals
        gone = {
            name
            for name in {entry.conversation for entry in removals.expired_versions}
            if self.trees[stale].conversations.get(name) and not self.trees[current].conversations.get(name)
        }
        history = walk(self._repository.objects, self._states[stale].head)
        thinned = (
            self._repository.contents(c) for c in history if c.snapshot.id in removals.expired_snapshots
        )
        return expiring_versions(thinned, gone)


def _is_behind(state: RefState, other: RefState) -> bool:
    """Aliases aside, which remove nothing."""
    return bool(replace(other.removals.difference(state.removals), aliases=frozenset()))
