"""What push and pull need from a remote, however it is reached.

A transport carries git objects and moves one ref. It does not know what the objects mean, and it sends
whatever source it is given, so one transport can wrap another.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple, Protocol

from lattice.errors import Declined, InvalidArgument, RemoteAhead, StoreDamaged
from lattice.git.refs import ObjectId

STATE_REF = "refs/lattice/store"
"""The only ref that lattice keeps on a remote. It names the state commit: see `lattice.sync.state`."""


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


class FetchResult(NamedTuple):
    """A remote's refs and the objects behind them.

    `refs` holds the state ref, or the three refs of another lattice store, or nothing.
    """

    refs: Mapping[str, ObjectId]
    source: ObjectSource
    has_other_refs: bool

    @property
    def state(self) -> ObjectId | None:
        """The remote's state commit, if it has one."""
        return self.refs.get(STATE_REF)


class PushRequest(NamedTuple):
    """A new state commit, the objects that the remote may lack for it, and where to read them."""

    state: ObjectId
    names: Collection[ObjectId]
    source: ObjectSource


PushPlanner = Callable[[ObjectId | None], PushRequest | None]
"""Takes the remote's state commit and returns what to send, or None if it is up to date. It may refuse."""


class Transport(Protocol):
    """A connection to one remote."""

    def fetch(self, haves: list[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        """Returns the remote's refs and the objects that they lead to.

        It may leave out what `haves` lead to, and the objects of a ref that points at a commit in `skip`.
        """

    def push(self, plan: PushPlanner) -> int:
        """Sends what `plan` asks for, and returns the bytes sent.

        The state ref moves only if it still has the value that `plan` was given.
        """

    def close(self) -> None:
        """Frees the files that hold fetched objects."""


def concurrent_push_error() -> Declined:
    return RemoteAhead("Another machine pushed at the same moment.", "Run `lattice pull`, then push again.")


def push_to_store_error() -> InvalidArgument:
    return InvalidArgument(
        "The remote is another lattice store, which only its own commands may write to.",
        "Pull from this store over there, or share a bare repository (`git init --bare`).",
    )


def damaged_remote_error(error: StoreDamaged) -> Declined:
    return Declined(
        f"The remote is damaged, so nothing was taken from it. {error.message}",
        "Push from a sound store to a new repository, and use that.",
    )
