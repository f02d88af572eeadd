"""Questions about the graph of snapshots."""

import heapq
from collections.abc import Callable, Iterable
from itertools import count
from typing import TypeVar

from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.store.snapshots import Commit, read_commit

T = TypeVar("T")

_OURS, _THEIRS, _BOTH = 1, 2, 3


def parents_first(tips: Iterable[T], parents: Callable[[T], Iterable[T]]) -> list[T]:
    """Every node after its parents, a branch at a time, so that neighbours differ little."""
    order: list[T] = []
    seen: set[T] = set()
    stack = [(tip, False) for tip in tips]
    while stack:
        node, is_ready = stack.pop()
        if is_ready:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack += [(node, True), *((parent, False) for parent in parents(node))]
    return order


def commits_up_to(
    objects: Objects, tip: ObjectId | None, stop: Callable[[Commit], bool] = lambda _: False
) -> list[Commit]:
    """History, parents first, without the commits to `stop` at and what only they lead to."""
    commits: dict[ObjectId, Commit] = {}

    def parents(name: ObjectId) -> Iterable[ObjectId]:
        if stop(commit := read_commit(objects, name)):
            return ()
        commits[name] = commit
        return commit.snapshot.parents

    return [commits[name] for name in parents_first([tip] if tip else [], parents) if name in commits]


def commits_since(objects: Objects, tip: ObjectId | None, is_base: Callable[[Commit], bool]) -> list[Commit]:
    """Git's `base..tip`, parents first. It trusts no clock, and reads all history only after a merge."""
    commits = commits_up_to(objects, tip, is_base)
    if all(commit.snapshot.parents for commit in commits):
        return commits
    bases = {parent for commit in commits for parent in commit.snapshot.parents}
    bases -= {commit.name for commit in commits}
    behind = {commit.name for base in bases for commit in commits_up_to(objects, base)}
    return [commit for commit in commits if commit.name not in behind]


def unshared(objects: Objects, ours: ObjectId, theirs: ObjectId) -> tuple[list[Commit], list[Commit]]:
    """The commits that only we have, and those that only they have, read no further back than they go.

    Wrong clocks can add a shared commit to either list. They cannot hide one, nor put a tip there.
    """
    commits: dict[ObjectId, Commit] = {}
    sides: dict[ObjectId, int] = {}
    queue: list[tuple[int, int, ObjectId]] = []
    order = count()

    def reach(name: ObjectId, side: int) -> None:
        if side & ~sides.get(name, 0):
            sides[name] = sides.get(name, 0) | side
            commits[name] = commits.get(name) or read_commit(objects, name)
            heapq.heappush(queue, (-commits[name].snapshot.time, next(order), name))

    reach(ours, _OURS)
    reach(theirs, _THEIRS)
    while any(sides[name] != _BOTH for _, _, name in queue):
        name = heapq.heappop(queue)[2]
        for parent in commits[name].snapshot.parents:
            reach(parent, sides[name])
    only_ours = [commit for name, commit in commits.items() if sides[name] == _OURS]
    only_theirs = [commit for name, commit in commits.items() if sides[name] == _THEIRS]
    return only_ours, only_theirs


class Graph:
    """Commits, added parents first."""

    def __init__(self) -> None:
        self._parents: dict[ObjectId, tuple[ObjectId, ...]] = {}
        self._depths: dict[ObjectId, int] = {}

    def add(self, commit: Commit) -> None:
        parents = self._parents[commit.name] = commit.snapshot.parents
        self._depths[commit.name] = 1 + max((self._depths[parent] for parent in parents), default=0)

    def independent(self, commits: Iterable[Commit]) -> list[Commit]:
        """Those that are no ancestor of another, each once, in the order given."""
        distinct = {commit.name: commit for commit in commits}
        floor = min((self._depths[name] for name in distinct), default=0)
        ancestors: set[ObjectId] = set()
        waiting = list(distinct)
        while waiting:
            if self._depths[name := waiting.pop()] > floor:
                parents = set(self._parents[name]) - ancestors
                ancestors |= parents
                waiting += parents
        return [commit for name, commit in distinct.items() if name not in ancestors]
