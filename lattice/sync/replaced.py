"""Spares the push after a rewrite from sending the whole store again.

A rewrite changes every commit, and few of the large trees. But git leaves a tree out only if it can read a
commit of the remote's that holds it, and the rewrite has deleted those. So the store keeps an outline of the
remote's newest snapshot, from which that commit can be made again. The outline has ids only: the message may
hold a secret, and is taken from the snapshot as it is now.
"""

from msgspec import Struct, structs

from lattice.git.entries import COMMIT, TREE
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.store.snapshots import Commit, read_commit
from lattice.sync.new_objects import NewObjects
from objects_format.commits import encode_snapshot


class SnapshotOutline(Struct, frozen=True):
    """What a rewrite changes in a commit. `trees` are the bytes of its tree and of the folders in that."""

    root: str
    parents: list[str]
    trees: list[bytes]


def outline(objects: Objects, head: ObjectId) -> SnapshotOutline:
    snapshot = read_commit(objects, head).snapshot
    folders = [child for entry, child in objects.tree(snapshot.tree).items() if entry.endswith("/")]
    trees = [objects.read_as(TREE, tree) for tree in (snapshot.tree, *folders)]
    return SnapshotOutline(snapshot.root, [parent.decode() for parent in snapshot.parents], trees)


def before_rewrite(commit: Commit, old: SnapshotOutline) -> NewObjects:
    """Returns the commit as it was when `old` was taken, provided that its message is still the same."""
    objects = NewObjects()
    trees = [objects.add(TREE, tree) for tree in old.trees]
    parents = tuple(parent.encode() for parent in old.parents)
    snapshot = structs.replace(commit.snapshot, tree=trees[0], parents=parents, root=old.root)
    objects.add(COMMIT, encode_snapshot(snapshot))
    return objects
