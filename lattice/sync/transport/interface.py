"""What push and pull need from a remote, however it is reached."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from lattice.errors import Declined, InvalidArgument, StoreDamaged
from lattice.git.refs import ObjectId
from lattice.store.repository import Repository
from lattice.sync.state import STATE_REF, Tips, read_tips
from lattice.sync.transport import addresses

Entry = tuple[ObjectId, bytes]
"""An object as a whole pack entry."""


class PackSource(Protocol):
    """A remote's objects. Each is checked against its name, and raises `StoreDamaged` if it fails."""

    @property
    def transferred(self) -> int: ...

    def read(self, name: ObjectId) -> tuple[int, bytes]: ...

    def entries(self, names: Collection[ObjectId]) -> Iterator[Entry]: ...


class FetchResult(NamedTuple):
    """`refs` holds the state ref, or another store's own refs, or nothing."""

    refs: Mapping[str, ObjectId]
    source: PackSource
    has_other_refs: bool

    @property
    def state(self) -> ObjectId | None:
        return self.refs.get(STATE_REF)

    def tips(self) -> Tips:
        return read_tips(self.source.read, self.refs)


class PushRequest(NamedTuple):
    """A new state commit, and the objects that the remote may lack for it."""

    state: ObjectId
    names: Collection[ObjectId]


Plan = Callable[[ObjectId | None], PushRequest | None]
"""Given the remote's state commit, says what to send, or raises to send nothing."""


class Transport(Protocol):
    def fetch(self, haves: list[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        """Offers at least what lies behind the refs, other than those at `skip`, and not behind `haves`."""

    def push(self, plan: Plan) -> int:
        """Moves the state ref if it is still what `plan` saw. Returns the bytes sent."""

    def close(self) -> None: ...


@contextmanager
def connect(repository: Repository, url: str) -> Iterator[Transport]:
    transport = _transport(repository, addresses.parse(url))
    try:
        yield transport
    finally:
        transport.close()


def _transport(repository: Repository, address: addresses.Address) -> Transport:
    # Importing dulwich's client takes longer than a small push to a path.
    if isinstance(address, addresses.FolderAddress):
        from lattice.sync.transport.folders import open_folder

        return open_folder(repository, address.path)
    if address.scheme == "ssh":
        from lattice.sync.transport.ssh import SshTransport

        return SshTransport(repository, address)
    from lattice.sync.transport.http import HttpTransport

    return HttpTransport(repository, address)


def overtaken() -> Declined:
    return Declined("Another machine pushed at the same moment.", "Run `lattice pull`, then push again.")


def not_for_pushing() -> InvalidArgument:
    return InvalidArgument(
        "The remote is another lattice store, which only its own commands may write to.",
        "Pull from this store over there, or share a bare repository (`git init --bare`).",
    )


def unsound(error: StoreDamaged) -> Declined:
    return Declined(
        f"The remote is damaged, so nothing was taken from it. {error.message}",
        "Push from a sound store to a new repository, and use that.",
    )
