"""Takes a remote's objects into the quarantine, and checks them before any ref can move."""

import re
from collections.abc import Iterable

from lattice.errors import StoreDamaged
from lattice.git.links import Link, reachable
from lattice.git.packs import COMMIT, TREE, PackWriter
from lattice.git.refs import ObjectId
from lattice.history.ancestry import commits_up_to
from lattice.history.tags import looks_like_an_id
from lattice.removal.reconcile import RefState
from lattice.store.ledgers import read_ledger
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit
from lattice.sync.state import Tips
from lattice.sync.transport.interface import PackSource
from lattice.sync.transport.packed import counted
from lattice.verify.snapshots import Checker
from objects_format.commits import encode_commit
from objects_format.ledgers import Fingerprint, Removals, Tags


class Receiver:
    """Raises `StoreDamaged` for whatever is wrong with the source. Use it inside `Objects.writing()`."""

    def __init__(self, repository: Repository, pack: PackWriter, source: PackSource) -> None:
        self._objects = repository.objects
        self._progress = repository.progress
        self._pack = pack
        self._source = source

    def receive(self, tips: Tips) -> RefState:
        removals, tags = self._read_ledgers(tips)
        _check_ledgers(removals, tags)
        if tips.head:
            self._take_history(tips.head)
        return RefState(tips.head, removals, tags)

    def _read_ledgers(self, tips: Tips) -> tuple[Removals, Tags]:
        """Leaves nothing in the pack: the merge writes the ledgers that this store is to keep."""
        count = len(self._pack.places)
        self._copy((tree, TREE) for tree in tips.ledgers())
        ledgers = (
            read_ledger(self._objects, tips.removals, Removals),
            read_ledger(self._objects, tips.tags, Tags),
        )
        self._pack.truncate(count)
        return ledgers

    def _take_history(self, head: ObjectId) -> None:
        """Only what the head leads to is taken, so nothing unchecked can ride along."""
        self._copy([(head, COMMIT)])
        commits = commits_up_to(self._objects, head, lambda commit: commit.name not in self._pack.places)
        checker = Checker(self._objects)
        for done, commit in enumerate(commits):
            self._progress("Checking", done, len(commits))
            self._check_header(commit)
            checker.check_snapshot(commit)
            if checker.problems:
                raise StoreDamaged(f"In {checker.problems[0].detail}.")

    def _copy(self, tips: Iterable[Link]) -> None:
        names = []
        for name in reachable(self._source.read, tips, self._objects.__contains__):
            names.append(name)
            self._progress("Counting objects", len(names), None)
        for entry in counted(self._source.entries(names), len(names), "Copying", self._progress):
            self._pack.append(*entry)

    def _check_header(self, commit: Commit) -> None:
        """`git fsck --strict` minds things in a commit that reading a snapshot passes over."""
        snapshot, data = commit.snapshot, self._objects.read_as(COMMIT, commit.name)
        header = encode_commit(snapshot.tree, snapshot.parents, snapshot.time, "")
        if b"\0" in data or not data.startswith(header):
            raise StoreDamaged(f"The commit {commit.name.decode()} was not written by lattice.")


def _check_ledgers(removals: Removals, tags: Tags) -> None:
    """Ledgers only grow, so an entry that this store cannot use would stay in it for good."""
    if any(looks_like_an_id(tag.name) for tag in tags.created):
        raise StoreDamaged("It has a tag that would be mistaken for an id.")
    if not all(map(_is_usable, removals.secrets)):
        raise StoreDamaged("Its removal list has a fingerprint that is not valid.")


def _is_usable(secret: Fingerprint) -> bool:
    texts = secret.anchor, secret.salt, secret.digest
    is_hex = all(re.fullmatch("(?:[0-9a-f]{2})+", text) for text in texts)
    return is_hex and 0 <= secret.offset < secret.length
