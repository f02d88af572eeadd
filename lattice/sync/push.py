"""`push`: makes the remote's state this store's, provided that nothing of the remote's is lost by it."""

from msgspec import Struct

from lattice.commit.transaction import commit_pending
from lattice.errors import Declined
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
from lattice.sync.transport.interface import PushRequest, connect


class PushReport(Struct, frozen=True, kw_only=True):
    """`snapshot` is the remote's newest now. `rewritten` says that a removal replaced its history."""

    remote: str
    url: str
    changed: bool
    snapshot: str | None
    snapshots_sent: int
    rewritten: bool
    bytes: int


def push(repository: Repository, remote: str) -> PushReport:
    """Needs the writer's lock."""
    url = remote_url(repository, remote)
    with connect(repository, url) as transport:
        commit_pending(repository)
        # The state commit is dropped with this pack: in a store, nothing would lead to it.
        with repository.objects.writing():
            plan = _Plan(repository, remote, tracking.last_merged(repository, remote, url))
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


class _Plan:
    """Decides what to send once the transport has read the remote's ref, and keeps what it decided."""

    def __init__(self, repository: Repository, remote: str, known: Tracking | None) -> None:
        self._objects = repository.objects
        self._remote = remote
        self._known = known
        self.tips = local_tips(repository)
        self._envelope = write_state(self._objects, self.tips) if self.tips != Tips() else []
        self.state = self._envelope[0] if self._envelope else None
        self.changed = self.rewritten = False
        self.snapshots = 0

    def __call__(self, current: ObjectId | None) -> PushRequest | None:
        if current == self.state:
            return None
        known = self._known if current else None
        if self.state is None or (current and not (known and known.is_at(current))):
            name = "" if self._remote == "origin" else f" {self._remote}"
            raise Declined(
                f"{self._remote} has changes that this store has not merged.",
                f"Run `lattice pull{name}`, then push again.",
            )
        self.changed = True
        self.snapshots = len(tracking.unpushed(self._objects, self.tips.head, known))
        return PushRequest(self.state, {*self._envelope, *self._missing(known)})

    def _missing(self, known: Tracking | None) -> set[ObjectId]:
        theirs = known.tips if known else Tips()
        commits = commits_since(self._objects, self.tips.head, lambda commit: commit.name == theirs.head)
        history = {self.tips.head, *(parent for commit in commits for parent in commit.snapshot.parents)}
        self.rewritten = theirs.head is not None and theirs.head not in history
        landmarks = [name.encode() for name in known.landmarks] if known and self.rewritten else []
        already_there = _behind(self._objects, landmarks + theirs.ledgers())
        additions = Additions(self._objects, already_there.__contains__)
        for commit in commits:
            additions.add_commit(commit)
        for tree in set(self.tips.ledgers()) - set(theirs.ledgers()):
            additions.add_tree(tree, [])
        return additions.names


def _behind(objects: Objects, trees: list[ObjectId]) -> set[ObjectId]:
    """The objects under these trees of the remote's, as far as this store still has them."""
    return set(reachable(objects.read, ((tree, TREE) for tree in trees), lambda name: name not in objects))
