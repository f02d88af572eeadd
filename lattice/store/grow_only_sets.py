"""Reads and writes the two grow-only sets, the removal list and the tags.

Each is stored as a commit without parents, under a ref of its own.
"""

from collections.abc import Collection
from typing import TypeVar

from lattice.errors import StoreDamaged, StoreTooNew
from lattice.git.entries import COMMIT
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from objects_format.commits import encode_commit
from objects_format.errors import FormatError, FormatTooNew
from objects_format.grow_only_sets import GrowOnlySet

L = TypeVar("L", bound=GrowOnlySet)


def commit_tree(objects: Objects, commit: ObjectId) -> ObjectId:
    """Returns the tree of any commit, whether it is a snapshot or not."""
    return objects.read_as(COMMIT, commit).removeprefix(b"tree ")[:40]


def read_set(objects: Objects, tree: ObjectId | None, kind: type[L], only: Collection[str] = ()) -> L:
    """Reads the removal list or the tags from their tree.

    With `only`, entries of other kinds are left out. A kind that this release does not know is still
    refused.
    """
    blobs = {}
    for name, blob in objects.tree(tree).items():
        is_wanted = not only or name in only
        blobs[name] = objects.blob(blob) if is_wanted else b""
    try:
        return kind.from_blobs(blobs)
    except FormatTooNew as error:
        raise StoreTooNew(f"In the {kind.__name__.lower()}, {error}.") from error
    except FormatError as error:
        raise StoreDamaged(f"An entry of the {kind.__name__.lower()} is {error}.") from error


def write_set(objects: Objects, entries: GrowOnlySet) -> ObjectId | None:
    """Writes a set as a tree, and returns the tree, or None if the set is empty."""
    tree = {name: objects.write_blob(data) for name, data in entries.to_blobs().items()}
    return objects.write_tree(tree) if tree else None


def write_set_commit(objects: Objects, entries: GrowOnlySet) -> ObjectId | None:
    """Writes a set as a commit, and returns the commit, or None if the set is empty."""
    tree = write_set(objects, entries)
    return objects.write(COMMIT, encode_set_commit(type(entries), tree)) if tree else None


def encode_set_commit(kind: type[GrowOnlySet], tree: ObjectId) -> bytes:
    """Returns the bytes of a set's commit.

    They follow from the tree alone, so every machine writes the same.
    """
    return encode_commit(tree, (), 0, f"{kind.__name__}\n")
