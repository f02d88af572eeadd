"""Follows the links between objects: from a commit to its tree and parents, from a tree to its entries."""

import re
from binascii import hexlify
from collections.abc import Callable, Iterable, Iterator

from lattice.git.entries import BLOB, COMMIT, TAG, TREE
from lattice.git.refs import ObjectId
from lattice.git.trees import TREE_MODE, tree_entries

Link = tuple[ObjectId, int]
"""An object's id, and the type that the object which points to it expects."""

_HEADER_LINK = re.compile(rb"^(tree|parent|object) ([0-9a-f]{40})$", re.MULTILINE)


def links(kind: int, data: bytes) -> list[Link]:
    """Returns the objects that an object points to, without checking that it is well formed.

    This must work on whatever plain git allows, so it does not use the stricter `decode_tree`.
    """
    if kind == TREE:
        return [
            (hexlify(raw_id), TREE if mode == TREE_MODE else BLOB) for mode, _, raw_id in tree_entries(data)
        ]
    if kind in (COMMIT, TAG):
        headers = _HEADER_LINK.findall(data.partition(b"\n\n")[0])
        return [(name, TREE if key == b"tree" else COMMIT) for key, name in headers]
    return []


def reachable(
    read: Callable[[ObjectId], tuple[int, bytes]],
    tips: Iterable[Link],
    skip: Callable[[ObjectId], bool] = lambda _: False,
) -> Iterator[ObjectId]:
    """Yields every object reachable from `tips` once, and stops at those for which `skip` is true.

    No blob is read.
    """
    stack = list(tips)
    visited: set[ObjectId] = set()
    while stack:
        name, kind = stack.pop()
        if name not in visited and not skip(name):
            visited.add(name)
            yield name
            if kind != BLOB:
                stack += links(*read(name))
