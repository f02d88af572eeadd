"""What push and pull need from a remote, whether or not it is encrypted."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

from lattice.git.refs import ObjectId
from lattice.sync.transport.interface import STATE_REF, Entries, ObjectSource


class FetchResult(NamedTuple):
    """A remote's refs and the objects behind them.

    `refs` holds the state ref, or the three refs of another lattice store, or nothing.
    """

    refs: Mapping[str, ObjectId]
    source: ObjectSource
    has_other_refs: bool

    @property
    def state(self) -> ObjectId | None:
        """The remote's state commit, if it has one. See `lattice.sync.state`."""
        return self.refs.get(STATE_REF)


class PushRequest(NamedTuple):
    """A new state commit, and what the remote needs for it."""

    state: ObjectId
    state_objects: Entries
    """The commit, its tree and its format file, none of which the store keeps."""
    names: Collection[ObjectId]
    """The store's objects that the remote may lack."""
    old_state_objects: Entries
    """The same three objects of the state that is replaced."""
    rewritten: bool
    """Whether a removal has replaced the history that the remote holds."""
    replaced_head: ObjectId | None
    """After a rewrite, the remote's newest snapshot, whose large trees `names` leaves out."""
    replaced_objects: Entries
    """That commit and the top of its tree."""
    has_removals: bool
    """Whether the removal list has grown."""


class Remote(Protocol):
    """One visit to a remote."""

    def fetch(self, haves: Sequence[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        """Returns the remote's refs and the objects that they lead to.

        It may leave out what `haves` lead to, and the objects of a ref that points at a commit in `skip`.
        """

    def accept(self) -> None:
        """Notes that the store has merged what was fetched."""

    def state(self) -> ObjectId | None:
        """Returns the state commit that a push would replace."""

    def push(self, request: PushRequest | None) -> int:
        """Sends what is asked, if anything, and returns the bytes sent.

        Raises `RemoteAhead` if the remote has changed since `state` was called.
        """
