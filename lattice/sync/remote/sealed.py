"""The objects that the host of an encrypted remote sees. docs/format.md describes them."""

from hmac import compare_digest
from typing import NamedTuple

from msgspec import Struct

from lattice.errors import StoreDamaged
from lattice.git.entries import TREE, object_id
from lattice.git.refs import ObjectId
from lattice.git.trees import Tree, encode_tree
from lattice.sync.new_objects import NewObjects
from lattice.sync.remote.keys import Key
from lattice.sync.state import ENCRYPTED_FORMAT
from lattice.sync.tracking import HexId
from objects_format import codec, layout

MANIFEST = "manifest"
SEGMENTS = "segments/"


class Manifest(Struct, frozen=True, kw_only=True):
    """What an encrypted remote holds."""

    remote: str
    """Random, and chosen at the first push, so that two remotes with one key cannot be swapped."""
    counter: int
    """How many pushes there have been."""
    state: HexId
    """The state commit, which is in the segments."""
    segments: HexId
    """The tree of the segments."""
    settled: int
    """How many segments, from the first, are not to be merged."""
    size: int
    """The bytes of the objects that were put in the segments."""
    erasures: str
    """A digest of the erasures that the segments have been through."""


def seal(manifest: Manifest, key: Key) -> bytes:
    """Returns the manifest's line of JSON and a line with its MAC, encrypted."""
    line = codec.encode(manifest)
    return key.encrypt(line + key.mac(line).encode() + b"\n")


def unseal(data: bytes, key: Key) -> Manifest:
    line, newline, mac = key.decrypt(data).partition(b"\n")
    if not compare_digest(mac.strip(), key.mac(line + newline).encode()):
        raise StoreDamaged("Its manifest was not written with the key.")
    return codec.decode(line, Manifest)


def segments_id(segments: list[ObjectId]) -> str:
    return object_id(TREE, encode_tree(_numbered(segments))).decode()


def _numbered(segments: list[ObjectId]) -> Tree:
    return {f"{number:06}": name for number, name in enumerate(segments)}


class Sealed(NamedTuple):
    """A remote's encrypted manifest and the names of its segments, from which its other objects follow.

    The newest commit stands on a stack of commits, each with one more segment than its parent. Git leaves
    out of a transfer what a common ancestor holds, so only new segments travel. And the stack is cut back
    when segments are replaced, so that history leads to no segment that the newest commit lacks.
    """

    manifest: bytes
    segments: list[ObjectId]

    def write(self, objects: NewObjects) -> ObjectId:
        """Adds every object but the segments themselves, and returns the newest commit."""
        stack = write_stack(objects, self.segments)
        tree = {
            layout.FORMAT: objects.blob(layout.encode_format(ENCRYPTED_FORMAT)),
            MANIFEST: objects.blob(self.manifest),
            SEGMENTS: objects.tree(_numbered(self.segments)),
        }
        return objects.commit(objects.tree(tree), "Encrypted lattice store\n", stack[-1], len(stack))


def write_stack(objects: NewObjects, segments: list[ObjectId]) -> list[ObjectId]:
    """Adds the commits that hold the first segment, the first two and so on, and returns them."""
    stack: list[ObjectId] = []
    for count in range(len(segments)):
        tree = objects.tree({SEGMENTS: objects.tree(_numbered(segments[: count + 1]))})
        stack.append(objects.commit(tree, "Segments\n", stack[-1] if stack else None, seconds=count))
    return stack
