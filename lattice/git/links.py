"""Which objects an object points to, and all that can be reached that way."""

import re
from binascii import hexlify
from collections.abc import Callable, Iterable, Iterator

from lattice.git.packs import BLOB, COMMIT, TAG, TREE
from lattice.git.refs import ObjectId

Link = tuple[ObjectId, int]
"""An object, and the type that whatever names it says it has."""

_TREE_ENTRY = re.compile(rb"([0-7]+) [^\0]*\0(.{20})", re.DOTALL)
_HEADER_LINK = re.compile(rb"^(tree|parent|object) ([0-9a-f]{40})$", re.MULTILINE)


def links(kind: int, data: bytes) -> list[Link]:
    """What an object points to. Whether it is well formed is for others to say.

    `decode_tree` would not do: it refuses names that are not UTF-8, which plain git allows.
    """
    if kind == TREE:
        entries = _TREE_ENTRY.findall(data)
        return [(hexlify(name), TREE if mode == b"40000" else BLOB) for mode, name in entries]
    if kind in (COMMIT, TAG):
        headers = _HEADER_LINK.findall(data.partition(b"\n\n")[0])
        return [(name, TREE if key == b"tree" else COMMIT) for key, name in headers]
    return []


def reachable(
    read: Callable[[ObjectId], tuple[int, bytes]],
    tips: Iterable[Link],
    skip: Callable[[ObjectId], bool] = lambda _: False,
) -> Iterator[ObjectId]:
    """Every object behind `tips`, once, not going past those to `skip`. No blob is read."""
    stack = list(tips)
    seen: set[ObjectId] = set()
    while stack:
        name, kind = stack.pop()
        if name not in seen and not skip(name):
            seen.add(name)
            yield name
            if kind != BLOB:
                stack += links(*read(name))
