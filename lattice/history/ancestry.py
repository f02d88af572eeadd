"""Walks the graph of snapshots."""

import heapq
from collections.abc import Callable, Iterable
from itertools import count
from typing import TypeVar

from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.store.snapshots import Commit, read_commit

T = TypeVar("T")

# Bit flags that say from which of two tips a commit can be reached.
_OURS = 0b01
_THEIRS = 0b10
_BOTH = _OURS | _THEIRS


def parents_first(tips: Iterable[T], parents: Callable[[T], Iterable[T]]) -> list[T]:
    """Returns all nodes behind `tips`, each after its parents.

    It finishes one branch before the next, so that consecutive snapshots differ little.
    """
    order: list[T] = []
    seen: set[T] = set()
    # A node is pushed twice: to visit its parents, and then to be listed after them.
    stack = [(tip, False) for tip in tips]
    while stack:
        node, parents_are_done = stack.pop()
        if parents_are_done:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack += [(node, True), *((parent, False) for parent in parents(node))]
    return order


def commits_up_to(
    objects: Objects, tip: ObjectId | None, stop: Callable[[Commit], bool] = lambda _: False
) -> list[Commit]:
    """Returns the history of `tip`, parents first, going no further where `stop` is true.

    The commits at which it stops are left out.
    """
    commits: dict[ObjectId, Commit] = {}

    def parents(name: ObjectId) -> Iterable[ObjectId]:
        if stop(commit := read_commit(objects, name)):
            return ()
        commits[name] = commit
        return commit.snapshot.parents

    return [commits[name] for name in parents_first([tip] if tip else [], parents) if name in commits]


def commits_since(objects: Objects, tip: ObjectId | None, is_base: Callable[[Commit], bool]) -> list[Commit]:
    """Returns git's `base..tip`, parents first.

    It trusts no clock, and reads all of history only if there was a merge.
    """
    commits = commits_up_to(objects, tip, is_base)
    if all(commit.snapshot.parents for commit in commits):
        return commits
    # The walk reached a root, so a merge may have led it round the base, into the base's own history.
    bases = {parent for commit in commits for parent in commit.snapshot.parents}
    bases -= {commit.name for commit in commits}
    base_history = {commit.name for base in bases for commit in commits_up_to(objects, base)}
    return [commit for commit in commits if commit.name not in base_history]


def unshared(objects: Objects, ours: ObjectId, theirs: ObjectId) -> tuple[list[Commit], list[Commit]]:
    """Returns the commits that only `ours` leads to, and those that only `theirs` leads to.

    It walks newest first, and stops where the histories have met. Wrong clocks can therefore add a shared
    commit to either list, but cannot hide an unshared one, or put a shared tip there.
    """
    commits: dict[ObjectId, Commit] = {}
    reached_from: dict[ObjectId, int] = {}
    queue: list[tuple[int, int, ObjectId]] = []
    order = count()

    def reach(name: ObjectId, flags: int) -> None:
        before = reached_from.get(name, 0)
        if before | flags != before:
            reached_from[name] = before | flags
            commits[name] = commits.get(name) or read_commit(objects, name)
            heapq.heappush(queue, (-commits[name].snapshot.time, next(order), name))

    reach(ours, _OURS)
    reach(theirs, _THEIRS)
    while any(reached_from[name] != _BOTH for _, _, name in queue):
        _, _, name = heapq.heappop(queue)
        for parent in commits[name].snapshot.parents:
            reach(parent, reached_from[name])
    only_ours = [commit for name, commit in commits.items() if reached_from[name] == _OURS]
    only_theirs = [commit for name, commit in commits.items() if reached_from[name] == _THEIRS]
    return only_ours, only_theirs


class Graph:
    """The ancestry of a set of commits, held in memory."""

    def __init__(self) -> None:
        self._parents: dict[ObjectId, tuple[ObjectId, ...]] = {}
        self._depths: dict[ObjectId, int] = {}

    def add(self, commit: Commit) -> None:
        """Adds a commit, whose parents must have been added."""
        parents = commit.snapshot.parents
        self._parents[commit.name] = parents
        self._depths[commit.name] = 1 + max((self._depths[parent] for parent in parents), default=0)

    def independent(self, commits: Iterable[Commit]) -> list[Commit]:
        """Returns the commits that are not an ancestor of another, each once, in the order given."""
        distinct = {commit.name: commit for commit in commits}
        lowest_depth = min((self._depths[name] for name in distinct), default=0)
        ancestors: set[ObjectId] = set()
        waiting = list(distinct)
        while waiting:
            name = waiting.pop()
            if self._depths[name] > lowest_depth:  # None of the given commits lies further back.
                parents = set(self._parents[name]) - ancestors
                ancestors |= parents
                waiting += parents
        return [commit for name, commit in distinct.items() if name not in ancestors]
