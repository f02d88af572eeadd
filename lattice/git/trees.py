"""Git's tree objects as bytes: for each entry a mode, a space, a name, a NUL and a raw object id.

dulwich can read them too, but importing it would add a tenth to every search.
"""

import re
from binascii import hexlify, unhexlify
from collections.abc import Mapping

from lattice.errors import StoreDamaged
from lattice.git.refs import ObjectId

Tree = Mapping[str, ObjectId]
"""A directory. The name of a subdirectory ends in "/", which also makes names sort as git sorts them."""

TREE_MODE = b"40000"
_FILE_MODE = b"100644"
_ENTRY = re.compile(rb"([0-7]+) ([^\0]*)\0(.{20})", re.DOTALL)
_FIXED_ENTRY_BYTES = 22  # The space, the NUL and the id.


def tree_entries(data: bytes) -> list[tuple[bytes, bytes, bytes]]:
    """Returns the mode, name and raw id of each entry, without checking that the tree is well formed."""
    return _ENTRY.findall(data)


def decode_tree(name: ObjectId, data: bytes) -> Tree:
    """Parses the tree `name`. Raises `StoreDamaged` unless it is well formed and its names are UTF-8."""
    tree = {}
    parsed_bytes = 0
    for mode, raw_name, raw_id in tree_entries(data):
        try:
            entry = raw_name.decode()
        except UnicodeDecodeError:
            break
        if not entry or "/" in entry:
            break
        tree[entry + "/" if mode == TREE_MODE else entry] = hexlify(raw_id)
        parsed_bytes += len(mode) + len(raw_name) + _FIXED_ENTRY_BYTES
    if parsed_bytes != len(data):
        raise StoreDamaged(f"The object {name.decode()} is not a valid tree.")
    return tree


def encode_tree(tree: Tree) -> bytes:
    """Returns the bytes of a tree object with these entries."""
    entries = []
    for name, child in sorted(tree.items()):
        mode = TREE_MODE if name.endswith("/") else _FILE_MODE
        entries.append(b"%b %b\0%b" % (mode, name.rstrip("/").encode(), unhexlify(child)))
    return b"".join(entries)
