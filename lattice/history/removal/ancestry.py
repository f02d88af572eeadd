"""Questions about the graph of snapshots."""

import heapq
from collections.abc import Callable, Iterable
from itertools import count
from typing import TypeVar

from lattice.store.objects import Objects
from lattice.store.refs import ObjectId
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
    only_ours, only_theirs = ([c for c in commits.values() if sides[c.name] == s] for s in (_OURS, _THEIRS))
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
