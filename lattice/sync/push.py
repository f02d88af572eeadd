"""`push`: sends this store to a remote, provided that it has merged all that the remote holds."""

from msgspec import Struct

from lattice.commit.transaction import commit_pending
from lattice.errors import RemoteAhead
from lattice.git.links import reachable
from lattice.git.objects import Objects
from lattice.git.packs import TREE
from lattice.git.refs import ObjectId
from lattice.history.ancestry import commits_since
from lattice.store.repository import Repository
from lattice.sync import tracking
from lattice.sync.additions import Additions
from lattice.sync.remotes import remote_url
from lattice.sync.state import Tips, local_tips, write_state
from lattice.sync.tracking import Tracking
from lattice.sync.transport.addresses import without_credentials
from lattice.sync.transport.connection import connect
from lattice.sync.transport.interface import PushRequest
from lattice.sync.transport.packed import PackedSource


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
    with connect(url, repository.objects, repository.progress) as transport:
        commit_pending(repository)
        # This pack is never finished, so the state commit is not kept: no ref here would lead to it.
        with repository.objects.writing():
            plan = _PushPlan(repository, remote, tracking.last_merged(repository, remote, url))
            sent = transport.push(plan)
    known = tracking.describe(repository.objects, url, plan.state, plan.tips)
    tracking.remember(repository, remote, known)
    return PushReport(
        remote=remote,
        url=without_credentials(url),
        changed=plan.changed,
        snapshot=known.snapshot,
        snapshots_sent=plan.snapshots,
        rewritten=plan.rewritten,
        bytes=sent,
    )


class _PushPlan:
    """Decides what to send once the transport has read the remote's ref, and keeps what it decided."""

    def __init__(self, repository: Repository, remote: str, known: Tracking | None) -> None:
        self._objects = repository.objects
        self._remote = remote
        self._known = known
        self.tips = local_tips(repository)
        is_empty = self.tips == Tips()
        self._state_commit = None if is_empty else write_state(self._objects, self.tips)
        self.state = self._state_commit.name if self._state_commit else None
        self.changed = False
        self.rewritten = False
        self.snapshots = 0

    def __call__(self, current: ObjectId | None) -> PushRequest | None:
        """Returns what to send to a remote whose state commit is `current`, or None for nothing."""
        if current == self.state:
            return None
        known = self._known if current else None
        has_merged = current is None or (known is not None and known.is_at(current))
        if self._state_commit is None or not has_merged:
            name = "" if self._remote == "origin" else f" {self._remote}"
            raise RemoteAhead(
                f"{self._remote} has changes that this store has not merged.",
                f"Run `lattice pull{name}`, then push again.",
            )
        self.changed = True
        self.snapshots = len(tracking.unpushed(self._objects, self.tips.head, known))
        names = self._state_commit.objects | self._missing(known)
        return PushRequest(self._state_commit.name, names, PackedSource(self._objects))

    def _missing(self, known: Tracking | None) -> set[ObjectId]:
        """Returns the objects that the remote lacks, and sets `rewritten`."""
        theirs = known.tips if known else Tips()
        commits = commits_since(self._objects, self.tips.head, lambda commit: commit.name == theirs.head)
        history = {self.tips.head, *(parent for commit in commits for parent in commit.snapshot.parents)}
        self.rewritten = theirs.head is not None and theirs.head not in history
        # After a rewrite the commits differ, but most of the large trees are still the same.
        landmarks = [name.encode() for name in known.landmarks] if known and self.rewritten else []
        already_there = _objects_under(self._objects, landmarks + theirs.set_trees())
        additions = Additions(self._objects, already_there.__contains__)
        for commit in commits:
            additions.add_commit(commit)
        for tree in set(self.tips.set_trees()) - set(theirs.set_trees()):
            additions.add_tree(tree, [])
        return additions.names


def _objects_under(objects: Objects, trees: list[ObjectId]) -> set[ObjectId]:
    """Returns the objects under the given trees, as far as this store still has them."""
    return set(reachable(objects.read, ((tree, TREE) for tree in trees), lambda name: name not in objects))
