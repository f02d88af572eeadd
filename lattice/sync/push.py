"""`push`: sends this store to a remote, provided that it has merged all that the remote holds."""

from msgspec import Struct

from lattice.commit.transaction import commit_pending
from lattice.errors import RemoteAhead
from lattice.git.entries import TREE
from lattice.git.links import reachable
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.history.ancestry import commits_since
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit
from lattice.sync import tracking
from lattice.sync.additions import Additions
from lattice.sync.remote.connection import connect
from lattice.sync.remote.interface import PushRequest
from lattice.sync.remotes import remote_url
from lattice.sync.replaced import before_rewrite
from lattice.sync.state import StateCommit, Tips, local_tips, store_format, write_state
from lattice.sync.tracking import Tracking
from lattice.sync.transport.addresses import without_credentials
from lattice.sync.transport.interface import Entries


class PushReport(Struct, frozen=True, kw_only=True):
    """What a push did.

    `snapshot` is the remote's newest now. `rewritten` says that a removal replaced the remote's history.
    """

    remote: str
    url: str
    changed: bool
    snapshot: str | None
    snapshots_sent: int
    rewritten: bool
    bytes: int


def push(repository: Repository, remote: str) -> PushReport:
    """Commits what is pending, and sends what the named remote lacks. Needs the writer's lock."""
    url = remote_url(repository, remote)
    objects = repository.objects
    with connect(repository, remote, url) as connection:
        current = connection.state()
        commit_pending(repository)
        tips = local_tips(repository)
        state = None if tips == Tips() else write_state(tips, store_format(objects, tips))
        new = state.name if state else None
        known = tracking.last_merged(repository, remote, url) if current else None
        request = None
        if current != new:
            if state is None or (current and not (known and known.is_at(current))):
                raise _unmerged_error(remote)
            request = _plan(objects, tips, state, known)
        sent = connection.push(request)
    now_known = tracking.describe(objects, url, new, tips)
    tracking.remember(repository, remote, now_known)
    return PushReport(
        remote=remote,
        url=without_credentials(url),
        changed=request is not None,
        snapshot=now_known.snapshot,
        snapshots_sent=len(tracking.unpushed(objects, tips.head, known)) if request else 0,
        rewritten=request is not None and request.rewritten,
        bytes=sent,
    )


def _unmerged_error(remote: str) -> RemoteAhead:
    name = "" if remote == "origin" else f" {remote}"
    return RemoteAhead(
        f"{remote} has changes that this store has not merged.", f"Run `lattice pull{name}`, then push again."
    )


def _plan(objects: Objects, tips: Tips, state: StateCommit, known: Tracking | None) -> PushRequest:
    """Works out what a remote lacks that is as `known` says, or else empty."""
    theirs = known.tips if known else Tips()
    commits = commits_since(objects, tips.head, lambda commit: commit.name == theirs.head)
    history = {tips.head, *(parent for commit in commits for parent in commit.snapshot.parents)}
    rewritten = theirs.head is not None and theirs.head not in history
    replaced = _replaced_objects(commits, known) if known and rewritten else {}
    # After a rewrite the commits differ, but most of the large trees are still the same.
    common = [name.encode() for name in known.landmarks] if known and replaced else []
    if not rewritten:
        common += theirs.set_trees()
    additions = Additions(objects, _objects_under(objects, common).__contains__)
    for commit in commits:
        additions.add_commit(commit)
    for tree in tips.set_trees():
        additions.add_tree(tree, [])
    return PushRequest(
        state=state.name,
        state_objects=state.objects,
        names=additions.names,
        old_state_objects=write_state(theirs, known.format).objects if known else {},
        rewritten=rewritten,
        replaced_head=theirs.head if replaced else None,
        replaced_objects=replaced,
        has_removals=tips.removals != theirs.removals,
    )


def _replaced_objects(commits: list[Commit], known: Tracking) -> Entries:
    """Returns the remote's newest commit and the top of its tree, or nothing if they cannot be made again."""
    for commit in commits:
        if known.outline and commit.snapshot.id == known.snapshot:
            objects = before_rewrite(commit, known.outline)
            return objects if known.tips.head in objects else {}
    return {}


def _objects_under(objects: Objects, trees: list[ObjectId]) -> set[ObjectId]:
    """Returns the objects under the given trees, as far as this store still has them."""
    return set(reachable(objects.read, ((tree, TREE) for tree in trees), lambda name: name not in objects))
