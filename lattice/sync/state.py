"""The state commit, which stands for a whole store on a remote.

Its parent is the newest snapshot, and its tree holds the format version, the removal list and the tags.
With everything behind one ref, a push is a single compare-and-swap.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from msgspec import Struct

from lattice.errors import StoreDamaged
from lattice.git import refs
from lattice.git.links import links
from lattice.git.objects import Objects
from lattice.git.packs import COMMIT, TREE
from lattice.git.refs import ObjectId
from lattice.git.trees import decode_tree
from lattice.store.contents import Contents, read_format
from lattice.store.repository import Repository
from lattice.store.snapshots import read_commit
from lattice.sync.transport.interface import STATE_REF, FetchResult
from objects_format import layout
from objects_format.commits import encode_commit

Reader = Callable[[ObjectId], tuple[int, bytes]]


class Tips(Struct, frozen=True):
    """The newest commit of a store's history, and the trees of its removal list and its tags."""

    head: ObjectId | None = None
    removals: ObjectId | None = None
    tags: ObjectId | None = None

    def set_trees(self) -> list[ObjectId]:
        """Returns the trees of the two grow-only sets, the removal list and the tags, if they exist."""
        return [tree for tree in (self.removals, self.tags) if tree]


class StateCommit(NamedTuple):
    """A state commit, and all the objects that were written to make it."""

    name: ObjectId
    objects: set[ObjectId]


class _CommitLinks(NamedTuple):
    tree: ObjectId
    parents: list[ObjectId]


def local_tips(repository: Repository) -> Tips:
    """Returns the tips of this store."""
    return tips_of_refs(repository.objects.read, repository.refs.own())


def write_state(objects: Objects, tips: Tips) -> StateCommit:
    """Writes the state commit for `tips`."""
    head = Contents(objects, read_commit(objects, tips.head).snapshot.tree if tips.head else None)
    format_blob = objects.write_blob(layout.encode_format(head.format))
    entries = {layout.FORMAT: format_blob, "removals/": tips.removals, "tags/": tips.tags}
    tree = objects.write_tree({entry: name for entry, name in entries.items() if name})
    parents = (tips.head,) if tips.head else ()
    commit = objects.write(COMMIT, encode_commit(tree, parents, 0, "State of a lattice store\n"))
    return StateCommit(commit, {commit, tree, format_blob})


def remote_tips(fetched: FetchResult) -> Tips:
    """Returns the tips of a remote: from its state commit, or from its refs if it is another store."""
    if fetched.state:
        return _read_state(fetched.source.read, fetched.state)
    return tips_of_refs(fetched.source.read, fetched.refs)


def tips_of_refs(read: Reader, store_refs: Mapping[str, ObjectId]) -> Tips:
    """Returns the tips that a store's three refs stand for."""

    def tree_of(ref: str) -> ObjectId | None:
        return _commit_links(read, store_refs[ref]).tree if ref in store_refs else None

    return Tips(head=store_refs.get(refs.MAIN), removals=tree_of(refs.REMOVALS), tags=tree_of(refs.TAGS))


def _read_state(read: Reader, state: ObjectId) -> Tips:
    """Returns the tips in a state commit, and refuses one that lattice would not have written."""
    tree, parents = _commit_links(read, state)
    entries = decode_tree(tree, read(tree)[1])
    if layout.FORMAT not in entries:
        raise StoreDamaged(f"Its {STATE_REF} was not made by lattice.")
    _, format_blob = read(entries[layout.FORMAT])
    read_format(format_blob, owner="remote", if_invalid=f"In its {STATE_REF},")
    if len(parents) > 1 or entries.keys() - {layout.FORMAT, "removals/", "tags/"}:
        raise StoreDamaged(f"Its {STATE_REF} holds things that do not belong there.")
    return Tips(
        head=parents[0] if parents else None, removals=entries.get("removals/"), tags=entries.get("tags/")
    )


def _commit_links(read: Reader, name: ObjectId) -> _CommitLinks:
    """Returns the tree and the parents of any commit, a snapshot or not."""
    kind, data = read(name)
    targets = links(kind, data)
    if kind == COMMIT and targets:
        (tree, tree_kind), *parents = targets
        if tree_kind == TREE:
            return _CommitLinks(tree, [parent for parent, _ in parents])
    raise StoreDamaged(f"The object {name.decode()} is not a commit.")
