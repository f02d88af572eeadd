"""Rewrites one history, or weaves two into one, keeping snapshot ids, times and hosts."""

from functools import reduce
from typing import NamedTuple

from msgspec.structs import replace

from lattice.commit.merge import in_format, joined
from lattice.git.refs import ObjectId
from lattice.history.ancestry import Graph, parents_first
from lattice.removal.filter import RemovalFilter
from lattice.removal.trees import TreeFilter
from lattice.store.contents import Contents
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, walk, write_commit


class _Copy(NamedTuple):
    """A snapshot as one side has it, with its parents' ids and what the sieve leaves of it."""

    commit: Commit
    parents: list[str]
    tree: ObjectId | None
    message: str


class Rewrite:
    """Use it inside `Objects.writing()`: `take` each side, and then `finish`."""

    def __init__(self, repository: Repository, sieve: RemovalFilter) -> None:
        self._repository = repository
        self._objects = repository.objects
        self._sieve = sieve
        self._copies: dict[str, list[_Copy]] = {}
        self._tips: list[str] = []

    @property
    def snapshots(self) -> set[str]:
        """The ids of all that were taken, dropped or not."""
        return set(self._copies)

    def take(self, tip: Commit | None) -> Contents:
        """Filters a history, and returns what is left of its tip. A later side's commits are preferred."""
        empty = Contents(self._objects, None)
        if tip is None:
            return empty
        trees = TreeFilter(self._sieve, empty)
        history = {commit.name: commit for commit in walk(self._objects, tip.name)}
        order = parents_first([tip.name], lambda name: history[name].snapshot.parents)
        for done, name in enumerate(order, 1):
            parents = [history[parent].snapshot.id for parent in history[name].snapshot.parents]
            self._take_one(history[name], parents, trees)
            self._repository.progress("Rewriting snapshots", done, len(history))
        self._tips.append(tip.snapshot.id)
        return trees.filter(self._repository.contents(tip))

    def _take_one(self, commit: Commit, parents: list[str], trees: TreeFilter) -> None:
        snapshot = commit.snapshot
        if self._sieve.drops_snapshot(snapshot.id):
            copy = _Copy(commit, parents, None, "")
        else:
            tree = trees.filter(self._repository.contents(commit)).root
            copy = _Copy(commit, parents, tree, self._sieve.scrubber.label(snapshot.message))
        self._copies.setdefault(snapshot.id, []).insert(0, copy)

    def finish(self, version: int) -> list[Commit]:
        """Writes the commits, and returns the new tips, less any that is another's ancestor.

        `version` is the format that the removal list needs. Every snapshot states at least that.
        """
        graph = Graph()
        stand_ins: dict[str, list[Commit]] = {}  # A dropped snapshot's parents stand in for it.
        for name in parents_first(self._tips, self._parents_of):
            parents = graph.independent(c for p in self._parents_of(name) for c in stand_ins.get(p, ()))
            if self._sieve.drops_snapshot(name):
                stand_ins[name] = parents
            else:
                commit = self._write(self._copies[name], parents, version)
                graph.add(commit)
                stand_ins[name] = [commit]
        return graph.independent(commit for tip in self._tips for commit in stand_ins[tip])

    def _parents_of(self, snapshot_id: str) -> list[str]:
        return [parent for copy in self._copies[snapshot_id] for parent in copy.parents]

    def _write(self, copies: list[_Copy], parents: list[Commit], version: int) -> Commit:
        contents = reduce(joined, (Contents(self._objects, copy.tree) for copy in copies))
        contents = in_format(contents, version)
        old = copies[0].commit
        new = replace(old.snapshot, parents=tuple(p.name for p in parents), message=copies[0].message)
        if contents.root and contents.root != new.tree:
            new = replace(new, tree=contents.root, root=contents.root_digest())
        return old if new == old.snapshot else write_commit(self._objects, new)
