"""Reads the summary tree."""

from collections.abc import Iterator

from msgspec import Struct

from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from objects_format.derived import Summary
from objects_format.layout import DERIVER_FILE, NODE_FILE


class Branch(Struct, frozen=True):
    """A node of the summary tree, with its path under `summary/`. An episode is a leaf, and has no `tree`."""

    path: str
    tree: ObjectId | None
    summary: Summary


def read_summary(objects: Objects, name: str, child: ObjectId) -> Summary:
    """Returns the summary of the tree entry `name`, which is a directory or an episode's file."""
    blob = objects.entry(child, NODE_FILE) if name.endswith("/") else child
    return objects.node(blob, Summary)


def children(objects: Objects, tree: ObjectId | None, path: str = "") -> list[Branch]:
    """Returns the nodes directly below the directory `tree`, whose own path is `path`."""
    return [
        Branch(path + name, child if name.endswith("/") else None, read_summary(objects, name, child))
        for name, child in objects.tree(tree).items()
        if name not in (NODE_FILE, DERIVER_FILE)
    ]


def leaves(objects: Objects, tree: ObjectId | None, path: str = "") -> Iterator[Branch]:
    """Yields the episodes below a node of the summary tree."""
    for branch in children(objects, tree, path):
        if branch.tree:
            yield from leaves(objects, branch.tree, branch.path)
        else:
            yield branch


def deriver_of(objects: Objects, root: ObjectId) -> int:
    """Returns the version of the code that derived a summary tree, or 0 if that cannot be read."""
    version = objects.blob(objects.entry(root, DERIVER_FILE)).strip()
    return int(version) if version.isdigit() else 0
