"""Copies a remote's objects into an unfinished pack, and checks them before any ref can move."""

import re
from collections.abc import Iterable

from lattice.errors import StoreDamaged
from lattice.git.entries import COMMIT, TREE
from lattice.git.links import Link, reachable
from lattice.git.pack_writer import PackWriter
from lattice.git.refs import ObjectId
from lattice.history.ancestry import commits_up_to
from lattice.history.tags import looks_like_an_id
from lattice.removal.reconcile import RefState
from lattice.store.grow_only_sets import read_set
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit
from lattice.sync.state import Tips
from lattice.sync.transport.interface import ObjectSource
from lattice.sync.transport.packed import with_progress
from lattice.verify.snapshots import SnapshotChecker
from objects_format.commits import encode_commit
from objects_format.grow_only_sets import Fingerprint, Removals, Tags


class Receiver:
    """Receives one fetch into `pack`. Use it inside `Objects.writing()`.

    Whatever is wrong with the source raises `StoreDamaged`.
    """

    def __init__(self, repository: Repository, pack: PackWriter, source: ObjectSource) -> None:
        self._objects = repository.objects
        self._progress = repository.progress
        self._pack = pack
        self._source = source

    def receive(self, tips: Tips) -> RefState:
        """Copies and checks what `tips` lead to, and returns the remote's head, removals and tags."""
        removals, tags = self._read_removals_and_tags(tips)
        _check_removals_and_tags(removals, tags)
        if tips.head:
            self._receive_history(tips.head)
        return RefState(tips.head, removals, tags)

    def _read_removals_and_tags(self, tips: Tips) -> tuple[Removals, Tags]:
        """Returns the remote's removal list and tags.

        Their objects are taken out of the pack again, since the merge writes the ones that this store
        keeps.
        """
        count = len(self._pack.places)
        self._copy((tree, TREE) for tree in tips.set_trees())
        removals = read_set(self._objects, tips.removals, Removals)
        tags = read_set(self._objects, tips.tags, Tags)
        self._pack.truncate(count)
        return removals, tags

    def _receive_history(self, head: ObjectId) -> None:
        """Copies and checks the new snapshots.

        Only what `head` leads to is copied, so that no unchecked object gets in.
        """
        self._copy([(head, COMMIT)])
        commits = commits_up_to(self._objects, head, lambda commit: commit.name not in self._pack.places)
        checker = SnapshotChecker(self._objects)
        for done, commit in enumerate(commits):
            self._progress("Checking", done, len(commits))
            self._check_header(commit)
            checker.check_snapshot(commit)
            if checker.problems:
                raise StoreDamaged(f"In {checker.problems[0].detail}.")

    def _copy(self, tips: Iterable[Link]) -> None:
        """Appends to the pack the objects behind `tips` that this store lacks."""
        names = []
        for name in reachable(self._source.read, tips, self._objects.__contains__):
            names.append(name)
            self._progress("Counting objects", len(names), None)
        for entry in with_progress(self._source.entries(names), len(names), "Copying", self._progress):
            self._pack.append(*entry)

    def _check_header(self, commit: Commit) -> None:
        """Refuses a commit that reads as a snapshot but might fail `git fsck --strict`."""
        snapshot, data = commit.snapshot, self._objects.read_as(COMMIT, commit.name)
        header = encode_commit(snapshot.tree, snapshot.parents, snapshot.time, "")
        if b"\0" in data or not data.startswith(header):
            raise StoreDamaged(f"The commit {commit.name.decode()} was not written by lattice.")


def _check_removals_and_tags(removals: Removals, tags: Tags) -> None:
    """Refuses entries that this store cannot use. Both sets only grow, so those would stay."""
    if any(looks_like_an_id(tag.name) for tag in tags.created):
        raise StoreDamaged("It has a tag that would be mistaken for an id.")
    if not all(map(_is_usable, removals.secrets)):
        raise StoreDamaged("Its removal list has a fingerprint that is not valid.")


def _is_usable(secret: Fingerprint) -> bool:
    """Returns whether a secret's fingerprint is well formed."""
    texts = (secret.anchor, secret.salt, secret.digest)
    is_hex = all(re.fullmatch("(?:[0-9a-f]{2})+", text) for text in texts)
    return is_hex and 0 <= secret.offset < secret.length
