"""Reads objects without trusting them, and keeps a list of what was wrong."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from lattice.errors import StoreDamaged
from lattice.git.objects import Objects, Tree, encode_tree
from lattice.git.packs import BLOB, TREE
from lattice.git.refs import REPAIR, ObjectId
from lattice.verify.problems import Problem
from objects_format import codec
from objects_format.errors import FormatError
from objects_format.ids import content_id

T = TypeVar("T")


class _Fault(Exception):
    def __init__(self, kind: str, name: ObjectId, detail: str) -> None:
        self.kind, self.name, self.detail = kind, name, detail


def require(condition: object, name: ObjectId, detail: str) -> None:
    """Otherwise the object `name` is invalid. Call it inside `ObjectChecker.noting`."""
    if not condition:
        raise _Fault("invalid", name, detail)


def require_digest(data: bytes, digest: str | None, name: ObjectId) -> None:
    require(digest in (None, content_id(data)), name, "its BLAKE3 digest is not the one listed")


class ObjectChecker:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.problems: dict[ObjectId, Problem] = {}

    @contextmanager
    def noting(self, place: str, name: ObjectId, conversation: str | None = None) -> Iterator[None]:
        """Turns a fault inside into a problem, so that checking goes on with the next thing."""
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
        found, data = self.objects.read(name, check=True)
        require(found == kind, name, "it is the wrong type of object")
        return data

    def node(self, name: ObjectId, kind: type[T], digest: str | None = None) -> T:
        data = self.read(BLOB, name)
        require_digest(data, digest, name)
        try:
            return codec.decode(data, kind)
        except FormatError as error:
            raise _Fault("invalid", name, f"it is {error}") from error

    def tree(self, name: ObjectId, pattern: str) -> Tree:
        """Its entries must match `pattern`. Encoding it again shows up odd modes, disorder and repeats."""
        data, tree = self.read(TREE, name), self.objects.tree(name)
        odd = [entry for entry in tree if not re.fullmatch(pattern, entry)]
        require(not odd, name, f"it has an entry that does not belong: {odd[:1]}")
        require(tree and encode_tree(tree) == data, name, "it is not a plain tree of files and folders")
        return tree

    def base_tree(self, name: ObjectId | None) -> Tree:
        """A tree of a parent snapshot. What is wrong with it is found when that snapshot is checked."""
        with suppress(StoreDamaged):
            return self.objects.tree(name)
        return {}
