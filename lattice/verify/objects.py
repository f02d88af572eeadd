"""Reads objects without trusting them, and keeps a list of what was wrong."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from blake3 import blake3

from lattice.errors import StoreDamaged
from lattice.git.entries import BLOB, TREE
from lattice.git.objects import Objects
from lattice.git.refs import REPAIR, ObjectId
from lattice.git.trees import Tree, encode_tree
from lattice.verify.problems import Problem
from objects_format import codec
from objects_format.errors import FormatError
from objects_format.ids import content_id

T = TypeVar("T")


class _Fault(Exception):
    """Ends the check of one item. `ObjectChecker.recording_faults` turns it into a `Problem`."""

    def __init__(self, kind: str, name: ObjectId, detail: str) -> None:
        self.kind = kind
        self.name = name
        self.detail = detail


def require(condition: object, name: ObjectId, detail: str) -> None:
    """Reports the object `name` as invalid unless `condition` holds.

    Call it inside `ObjectChecker.recording_faults`.
    """
    if not condition:
        raise _Fault("invalid", name, detail)


def require_digest(data: bytes, digest: str | None, name: ObjectId) -> None:
    """Reports the object `name` as invalid unless `data` hashes to `digest`, or no digest is listed."""
    require(digest in (None, content_id(data)), name, "its BLAKE3 digest is not the one listed")


class ObjectChecker:
    """Reads and validates objects. `problems` holds the first problem found with each."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.problems: dict[ObjectId, Problem] = {}

    @contextmanager
    def recording_faults(self, place: str, name: ObjectId, conversation: str | None = None) -> Iterator[None]:
        """Records a fault raised inside as a problem at `place`, so that checking goes on after it.

        `name` is the object to blame if the error names none.
        """
        try:
            yield
        except (_Fault, StoreDamaged) as error:
            fault = error if isinstance(error, _Fault) else self._fault_behind(error, name)
            detail = f"{place}: {fault.detail}"
            problem = Problem(fault.kind, fault.name.decode(), REPAIR, detail, conversation)
            self.problems.setdefault(fault.name, problem)

    def _fault_behind(self, error: StoreDamaged, otherwise: ObjectId) -> _Fault:
        if error.object is None:
            return _Fault("invalid", otherwise, error.message)
        kind = "damaged" if error.object in self.objects else "missing"
        return _Fault(kind, error.object, f"the object is {kind}")

    def read(self, kind: int, name: ObjectId) -> bytes:
        """Returns an object's bytes, after checking its git hash and its type."""
        found, data = self.objects.read(name, check=True)
        require(found == kind, name, "it is the wrong type of object")
        return data

    def content(self, name: ObjectId, *, has_parts: bool) -> tuple[str, int]:
        """Returns the BLAKE3 and the size of a blob, or of a folder of parts."""
        hasher = blake3()
        size = 0
        for blob in self.tree(name, "[0-9]{6}").values() if has_parts else [name]:
            data = self.read(BLOB, blob)
            hasher.update(data)
            size += len(data)
        return hasher.hexdigest(), size

    def node(self, name: ObjectId, kind: type[T], digest: str | None = None) -> T:
        """Returns a JSON blob decoded as `kind`, after checking its BLAKE3 `digest` if one is given."""
        data = self.read(BLOB, name)
        require_digest(data, digest, name)
        try:
            return codec.decode(data, kind)
        except FormatError as error:
            raise _Fault("invalid", name, f"it is {error}") from error

    def tree(self, name: ObjectId, pattern: str) -> Tree:
        """Returns a tree whose entries must all match `pattern`.

        The tree is encoded again and compared, which shows up odd modes, disorder and repeated names.
        """
        data, tree = self.read(TREE, name), self.objects.tree(name)
        odd = [entry for entry in tree if not re.fullmatch(pattern, entry)]
        require(not odd, name, f"it has an entry that does not belong: {odd[:1]}")
        require(tree and encode_tree(tree) == data, name, "it is not a plain tree of files and folders")
        return tree

    def tree_or_empty(self, name: ObjectId | None) -> Tree:
        """Returns a parent snapshot's tree, or nothing if it is damaged: its own check reports that."""
        with suppress(StoreDamaged):
            return self.objects.tree(name)
        return {}
