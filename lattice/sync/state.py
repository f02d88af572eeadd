"""The state commit, which stands for a whole store on a remote.

Its parent is the newest snapshot, and its tree holds the format version, the removal list and the tags.
With everything behind one ref, a push is a single compare-and-swap.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from lattice.errors import InvalidArgument, StoreDamaged
from lattice.git import refs
from lattice.git.entries import COMMIT, TREE
from lattice.git.links import links
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.git.trees import Tree, decode_tree
from lattice.store.contents import Contents, read_format
from lattice.store.repository import Repository
from lattice.store.snapshots import read_commit
from lattice.sync.new_objects import NewObjects
from lattice.sync.transport.interface import STATE_REF, ObjectSource
from objects_format import layout

ENCRYPTED_FORMAT = 1001
"""The format that an encrypted remote states. Release 1.0.0 takes it for a newer one, and keeps away."""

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
    objects: NewObjects


class CommitLinks(NamedTuple):
    tree: ObjectId
    parents: list[ObjectId]


def local_tips(repository: Repository) -> Tips:
    """Returns the tips of this store."""
    return tips_of_refs(repository.objects.read, repository.refs.own())


def store_format(objects: Objects, tips: Tips) -> int:
    """Returns the format of the newest snapshot."""
    return Contents(objects, read_commit(objects, tips.head).snapshot.tree if tips.head else None).format


def write_state(tips: Tips, version: int) -> StateCommit:
    """Makes the state commit for `tips`, whose format is `version`."""
    objects = NewObjects()
    format_blob = objects.blob(layout.encode_format(version))
    entries = {layout.FORMAT: format_blob, "removals/": tips.removals, "tags/": tips.tags}
    tree = objects.tree({entry: name for entry, name in entries.items() if name})
    return StateCommit(objects.commit(tree, "State of a lattice store\n", tips.head), objects)


def remote_tips(remote_refs: Mapping[str, ObjectId], source: ObjectSource, local: Objects) -> Tips:
    """Returns the tips of a remote: from its state commit, or from its refs if it is another store."""

    def read(name: ObjectId) -> tuple[int, bytes]:
        if name in local:  # Then the remote may have left it out.
            with suppress(StoreDamaged):
                return local.read(name, check=True)
        return source.read(name)

    state = remote_refs.get(STATE_REF)
    return _read_state(read, state) if state else tips_of_refs(read, remote_refs)


def is_encrypted(read: Reader, entries: Tree) -> bool:
    """Returns whether the tree under a remote's ref, which has `entries`, is that of an encrypted remote."""
    marker = layout.encode_format(ENCRYPTED_FORMAT)
    return layout.FORMAT in entries and read(entries[layout.FORMAT])[1] == marker


def tips_of_refs(read: Reader, store_refs: Mapping[str, ObjectId]) -> Tips:
    """Returns the tips that a store's three refs stand for."""

    def tree_of(ref: str) -> ObjectId | None:
        return commit_links(read, store_refs[ref]).tree if ref in store_refs else None

    return Tips(head=store_refs.get(refs.MAIN), removals=tree_of(refs.REMOVALS), tags=tree_of(refs.TAGS))


def _read_state(read: Reader, state: ObjectId) -> Tips:
    """Returns the tips in a state commit, and refuses one that lattice would not have written."""
    tree, parents = commit_links(read, state)
    entries = decode_tree(tree, read(tree)[1])
    if layout.FORMAT not in entries:
        raise StoreDamaged(f"Its {STATE_REF} was not made by lattice.")
    if is_encrypted(read, entries):
        raise InvalidArgument(
            "The remote is encrypted, and no key was given for it.",
            "Give `lattice clone` or `lattice remote add` the option --key FILE.",
        )
    _, format_blob = read(entries[layout.FORMAT])
    read_format(format_blob, owner="remote", if_invalid=f"In its {STATE_REF},")
    if len(parents) > 1 or entries.keys() - {layout.FORMAT, "removals/", "tags/"}:
        raise StoreDamaged(f"Its {STATE_REF} holds things that do not belong there.")
    return Tips(
        head=parents[0] if parents else None, removals=entries.get("removals/"), tags=entries.get("tags/")
    )


def commit_links(read: Reader, name: ObjectId) -> CommitLinks:
    """Returns the tree and the parents of any commit, a snapshot or not."""
    kind, data = read(name)
    targets = links(kind, data)
    if kind == COMMIT and targets:
        (tree, tree_kind), *parents = targets
        if tree_kind == TREE:
            return CommitLinks(tree, [parent for parent, _ in parents])
    raise StoreDamaged(f"The object {name.decode()} is not a commit.")
