"""What lattice needs from a git repository elsewhere, however it is reached.

A transport lists refs, carries objects and moves refs. It does not know what they mean.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, Protocol

from lattice.git.refs import ObjectId, RefMove

STATE_REF = "refs/lattice/store"
"""The ref that holds a store on a remote."""

MAX_OBJECT_BYTES = 1 << 30
"""Twice the largest document that `add` accepts. Nothing larger is taken from a server."""

Entries = Mapping[ObjectId, bytes]
"""Objects in memory, each as a pack holds it."""


class PackEntry(NamedTuple):
    """An object as a pack holds it: compressed, and not a delta."""

    name: ObjectId
    data: bytes


class ObjectSource(Protocol):
    """Objects to be transferred. One that is missing or does not match its name raises `StoreDamaged`."""

    @property
    def transferred(self) -> int:
        """How many bytes have been transferred so far."""

    def read(self, name: ObjectId) -> tuple[int, bytes]:
        """Returns an object's type and content."""

    def entries(self, names: Collection[ObjectId]) -> Iterator[PackEntry]:
        """Yields the named objects, in any order, ready to be appended to a pack."""


class Fetched(NamedTuple):
    """The refs that were asked for, which may have moved since they were listed, and their objects."""

    refs: Mapping[str, ObjectId]
    source: ObjectSource


class Transport(Protocol):
    """A connection to one repository. Its methods raise `Declined` if they fail.

    `shared` holds commits and trees that the repository has and the local store does not. Git needs to read
    them to work out what can be left out of a transfer.
    """

    is_store: bool
    """Whether the address is that of a lattice store's own folder."""

    def refs(self) -> dict[str, ObjectId]:
        """Returns every ref."""

    def fetch(self, refs: Mapping[str, ObjectId], haves: Sequence[ObjectId], shared: Entries) -> Fetched:
        """Fetches what `refs` lead to. It may leave out what `haves` lead to."""

    def push(self, ref: str, move: RefMove, entries: Entries, shared: Entries) -> None:
        """Sends `entries`, and moves `ref` if it still has its old value."""

    def delete(self, refs: Collection[str]) -> None:
        """Deletes refs, whatever their values."""

    def close(self) -> None:
        """Frees the files that hold fetched objects."""
