"""Chooses deltas: each tree or blob that a commit replaced is stored against the one that replaced it.

So the newest version of everything stays whole, and reading the present costs nothing extra.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import deflate

from lattice.git.deltas import Delta, apply_delta, make_delta
from lattice.git.objects import Objects
from lattice.git.packs import PackFile
from lattice.git.refs import ObjectId
from lattice.system.progress import Progress

MAX_DEPTH = 50
"""The most deltas that lie between an object and a whole one. It is git's limit too."""
_MIN_ENTRY_BYTES = 48
"""A shorter entry, such as a tree with one child, is no larger than its delta."""
_MAX_ENTRY_BYTES = 1 << 19
_DELTA_HEADER_BYTES = 6


class _Link(NamedTuple):
    """An object's place in a chain: `depth` deltas away from the whole object `top`."""

    top: ObjectId
    depth: int


class DeltaPlan(NamedTuple):
    """The new `deltas` for one repack of `packs`, each after that of its base.

    `saved` is about how many bytes the repack would free, and `stored_deltas` are the deltas of earlier ones.
    """

    packs: list[PackFile]
    deltas: dict[ObjectId, Delta]
    stored_deltas: set[ObjectId]
    saved: int


def plan_deltas(
    objects: Objects, changes: Iterable[tuple[ObjectId, ObjectId]], progress: Progress
) -> DeltaPlan:
    """Plans a repack of every pack. `changes` pair a parent's tree with its commit's, newest first."""
    packs = objects.packs
    planner = _Planner(objects)
    for pack in packs:
        planner.survey(pack, progress)
    for old_tree, new_tree in changes:
        planner.add_change(old_tree, new_tree)
    return DeltaPlan(packs, planner.deltas, planner.stored_deltas, planner.saved)


class _Planner:
    def __init__(self, objects: Objects) -> None:
        self.deltas: dict[ObjectId, Delta] = {}
        self.stored_deltas: set[ObjectId] = set()
        self.saved = 0
        self._objects = objects
        self._whole_bytes: dict[ObjectId, int] = {}
        self._heights: dict[ObjectId, int] = {}
        """The longest chain of stored deltas that hangs from an object."""
        self._links: dict[ObjectId, _Link] = {}

    def survey(self, pack: PackFile, progress: Progress) -> None:
        """Notes how a pack holds its objects."""
        chains = []
        for name, entry in pack.portable_entries():
            progress("Counting objects", len(self._whole_bytes) + len(self.stored_deltas), None)
            if name in self._whole_bytes or name in self.stored_deltas:  # A repack was cut short.
                self.saved += len(entry.packed if isinstance(entry, Delta) else entry or b"")
            if isinstance(entry, Delta):
                self.stored_deltas.add(name)
                chains.append((name, entry.base))
            elif entry:
                self._whole_bytes[name] = len(entry)
        for name, base in reversed(chains):
            self._heights[base] = max(self._heights.get(base, 0), self._heights.get(name, 0) + 1)

    def add_change(self, old_tree: ObjectId, new_tree: ObjectId) -> None:
        """Plans deltas for what a commit replaced."""
        for old, new in _replacements(self._objects, old_tree, new_tree):
            if old not in self._links and self._can_link(old) and self._can_link(new):
                self._link(old, new)

    def _can_link(self, name: ObjectId) -> bool:
        size = self._whole_bytes.get(name, 0)
        return _MIN_ENTRY_BYTES <= size <= _MAX_ENTRY_BYTES and name not in self.stored_deltas

    def _link(self, old: ObjectId, new: ObjectId) -> None:
        """Makes `old` a delta if that is smaller: against `new`, or the top of its chain if that is full."""
        top, depth = self._links.setdefault(new, _Link(new, 0))
        room = MAX_DEPTH - self._heights.get(old, 0)
        if depth >= room:
            new, depth = top, 0
        if depth < room and (delta := self._delta(old, new)):
            saved = self._whole_bytes[old] - len(delta.packed) - _DELTA_HEADER_BYTES
            if saved > 0:
                self.deltas[old] = delta
                self._links[old] = _Link(top, depth + 1)
                self.saved += saved

    def _delta(self, name: ObjectId, base: ObjectId) -> Delta | None:
        kind, data = self._objects.read(name, check=True)
        base_kind, base_data = self._objects.read(base, check=True)
        if kind != base_kind or not data:
            return None
        instructions = make_delta(base_data, data)
        assert apply_delta(base_data, instructions) == data  # The delta will be the only copy.
        return Delta(base, len(instructions), bytes(deflate.zlib_compress(instructions, 6)))


def _replacements(objects: Objects, old: ObjectId, new: ObjectId) -> Iterator[tuple[ObjectId, ObjectId]]:
    """Yields each object of the tree `old` that the tree `new` replaces, with its replacement.

    An entry that is named after its content, such as a conversation's version, gets a new name when it
    changes. So the names that went are paired with those that came.
    """
    if old == new:
        return
    yield old, new
    before, after = objects.tree(old), objects.tree(new)
    went = (name for name in before if name not in after)
    came = (name for name in after if name not in before)
    changed = ((name, name) for name in before if name in after and before[name] != after[name])
    pairs: Iterable[tuple[str, str]] = [*changed, *zip(went, came, strict=False)]
    for old_name, new_name in pairs:
        if old_name.endswith("/") and new_name.endswith("/"):
            yield from _replacements(objects, before[old_name], after[new_name])
        elif before[old_name] != after[new_name]:
            yield before[old_name], after[new_name]
