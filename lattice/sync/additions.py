"""Finds the objects that new commits add, which are those that the other side of a transfer lacks."""

from collections.abc import Callable

from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.git.trees import Tree
from lattice.store.snapshots import Commit, read_commit
from objects_format.ids import CONTENT_ID


class Additions:
    """Collects in `names` the objects that commits and trees add, other than the `known` ones.

    It compares each tree with its predecessors, so the cost follows the change and not the store's size.
    """

    def __init__(self, objects: Objects, known: Callable[[ObjectId], bool] = lambda _: False) -> None:
        self.names: set[ObjectId] = set()
        self._objects = objects
        self._known = known

    def add_commit(self, commit: Commit) -> None:
        """Adds a commit and what its parents lack. Each parent must be known or already added."""
        parents = [read_commit(self._objects, parent) for parent in commit.snapshot.parents]
        if self._add_if_new(commit.name):
            self.add_tree(commit.snapshot.tree, [parent.snapshot.tree for parent in parents])

    def add_tree(self, name: ObjectId, bases: list[ObjectId]) -> None:
        """Adds a tree and everything below it that the trees in `bases` lack."""
        if name in bases or not self._add_if_new(name):
            return
        base_trees = [self._objects.tree(base) for base in bases]
        unchanged = {child for tree in base_trees for child in tree.values()}
        for entry, child in self._objects.tree(name).items():
            if child in unchanged:
                continue
            if entry.endswith("/"):
                self.add_tree(child, _earlier_trees(entry, base_trees))
            else:
                self._add_if_new(child)

    def _add_if_new(self, name: ObjectId) -> bool:
        """Adds one object, and returns whether it was new."""
        is_new = name not in self.names and not self._known(name)
        if is_new:
            self.names.add(name)
        return is_new


def _earlier_trees(entry: str, base_trees: list[Tree]) -> list[ObjectId]:
    """Returns the subtrees of `base_trees` to compare the subtree `entry` with.

    Usually those have the same name. But a version's directory is named by its content, so a log that has
    grown gets a new name, and shares its chunks with the earlier versions beside it.
    """
    same_name = [tree[entry] for tree in base_trees if entry in tree]
    if same_name or not CONTENT_ID.fullmatch(entry[:-1]):
        return same_name
    return [child for tree in base_trees for name, child in tree.items() if name.endswith("/")]
