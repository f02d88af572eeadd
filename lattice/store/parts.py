"""Stores a large chunk or artifact as a folder of parts, since git hosts refuse a large blob.

Such a folder takes format 2. Release 1.0.0 stored content of any size as one blob, which stays as it is.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from lattice.git.entries import BLOB, TREE
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.git.trees import Tree, encode_tree
from lattice.system.blocks import file_blocks

MAX_BLOB_BYTES = 32 * 1024 * 1024
PART_BYTES = 8 * 1024 * 1024
PARTS_FORMAT = 2


def write_content(objects: Objects, data: bytes, *, like: ObjectId | None = None) -> ObjectId:
    """Stores bytes as a blob, or as a folder of parts if they are large.

    Bytes that replace the blob `like` stay one blob, since the snapshots that hold it may be of format 1.
    """
    if len(data) <= MAX_BLOB_BYTES or (like and not objects.is_tree(like)):
        return objects.write_blob(data)
    return _write_parts(objects, (data[at : at + PART_BYTES] for at in range(0, len(data), PART_BYTES)))


def write_content_file(objects: Objects, path: Path) -> ObjectId:
    """Stores a file of any size in bounded memory. A damaged stored copy is replaced."""
    if path.stat().st_size <= MAX_BLOB_BYTES:
        return objects.write_blob_file(path)
    return _write_parts(objects, file_blocks(path, PART_BYTES))


def _write_parts(objects: Objects, parts: Iterable[bytes]) -> ObjectId:
    tree = {f"{number:06}": objects.write(BLOB, part, mend=True) for number, part in enumerate(parts)}
    return objects.write(TREE, encode_tree(tree), mend=True)


def find_content(tree: Tree, name: str) -> ObjectId | None:
    """Returns the blob or the folder of parts that has this name."""
    return tree.get(name) or tree.get(f"{name}/")


def read_content(objects: Objects, name: ObjectId) -> bytes:
    """Returns the bytes of a blob, or of a folder of parts."""
    kind, data = objects.read(name)
    return data if kind == BLOB else b"".join(map(objects.blob, objects.tree(name).values()))


def content_blocks(objects: Objects, name: ObjectId) -> Iterator[bytes]:
    """Yields what `read_content` returns, in blocks."""
    for blob in objects.tree(name).values() if objects.is_tree(name) else [name]:
        yield from objects.blob_blocks(blob)
