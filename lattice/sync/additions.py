"""Which objects new commits bring with them, and so the other side lacks."""

from collections.abc import Callable

from lattice.git.objects import Objects, Tree
from lattice.git.refs import ObjectId
from lattice.store.snapshots import Commit, read_commit
from objects_format.ids import CONTENT_ID


class Additions:
    """Gathers in `names` what new commits and trees add. The cost follows the change, not the store."""

    def __init__(self, objects: Objects, known: Callable[[ObjectId], bool] = lambda _: False) -> None:
        self.names: set[ObjectId] = set()
        self._objects = objects
        self._known = known

    def add_commit(self, commit: Commit) -> None:
        """Each of its parents must be known, or have been added."""
        parents = [read_commit(self._objects, parent) for parent in commit.snapshot.parents]
        if self._take(commit.name):
            self.add_tree(commit.snapshot.tree, [parent.snapshot.tree for parent in parents])

    def add_tree(self, name: ObjectId, bases: list[ObjectId]) -> None:
        if name in bases or not self._take(name):
            return
        before = [self._objects.tree(base) for base in bases]
        old = {child for tree in before for child in tree.values()}
        for entry, child in self._objects.tree(name).items():
            if child in old:
                continue
            if entry.endswith("/"):
                self.add_tree(child, _forerunners(entry, before))
            else:
                self._take(child)

    def _take(self, name: ObjectId) -> bool:
        is_new = name not in self.names and not self._known(name)
        if is_new:
            self.names.add(name)
        return is_new


def _forerunners(entry: str, before: list[Tree]) -> list[ObjectId]:
    """A version's directory is named by its content, so a grown log shares chunks with a sibling."""
    namesakes = [tree[entry] for tree in before if entry in tree]
    if namesakes or not CONTENT_ID.fullmatch(entry[:-1]):
        return namesakes
    return [child for tree in before for name, child in tree.items() if name.endswith("/")]
