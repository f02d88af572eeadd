"""Git's smart protocol, as SSH and HTTP share it."""

from abc import ABC, abstractmethod
from binascii import unhexlify
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing
from typing import Any, TypeVar

from dulwich.client import GitClient
from dulwich.objects import ObjectID
from dulwich.pack import UnpackedObject
from dulwich.refs import Ref

from lattice.errors import Declined, StoreDamaged
from lattice.git.objects import Objects
from lattice.git.packs import BLOB
from lattice.git.refs import REMOVALS, STORE_REFS, TAGS, ObjectId
from lattice.sync.transport.addresses import ServerAddress
from lattice.sync.transport.incoming import IncomingPack
from lattice.sync.transport.interface import (
    STATE_REF,
    FetchResult,
    PushPlanner,
    PushRequest,
    concurrent_push_error,
    damaged_remote_error,
    push_to_store_error,
)
from lattice.sync.transport.packed import with_progress
from lattice.system.progress import Progress

T = TypeVar("T")

_STATE_REF = Ref(STATE_REF.encode())
_PROTOCOL_VERSION = 0
"""Later versions save listing the refs, of which a remote has one, and need SSH to pass a variable."""


class WireTransport(ABC):
    """Fetches and pushes through dulwich's client. A subclass makes the connection."""

    def __init__(self, server: ServerAddress, local: Objects, progress: Progress) -> None:
        self._local = local
        self._progress = progress
        self._server = server
        self._incoming_packs = ExitStack()

    @abstractmethod
    def _talk(self, conversation: Callable[[GitClient], T]) -> T:
        """Runs `conversation`, perhaps again with credentials. A failure to connect is `Declined`."""

    def fetch(self, haves: list[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        return self._talk(lambda client: self._fetch(client, haves, skip))

    def _fetch(self, client: GitClient, haves: list[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        incoming = IncomingPack(self._local.pack_folder, self._local, self._progress)
        self._incoming_packs.enter_context(closing(incoming))

        def wants(refs: Mapping[Ref, ObjectID], depth: int | None = None) -> list[ObjectID]:
            return [ObjectID(name) for name in self._lattice_refs(refs).values() if name not in skip]

        walker: Any = _Haves(haves)
        refs = client.fetch_pack(
            self._server.path, wants, walker, incoming.write, protocol_version=_PROTOCOL_VERSION
        ).refs
        try:
            incoming.index()
        except StoreDamaged as error:
            raise damaged_remote_error(error) from error
        return FetchResult(
            self._lattice_refs(refs), incoming, has_other_refs=bool(refs.keys() - {_STATE_REF})
        )

    def _lattice_refs(self, refs: Mapping[Ref, ObjectID | None]) -> dict[str, ObjectId]:
        """Returns those of the server's refs that a pull reads."""
        names = STORE_REFS if self._is_store(refs) else (STATE_REF,)
        return {ref: name for ref in names if (name := refs.get(Ref(ref.encode())))}

    def _is_store(self, refs: Collection[Ref]) -> bool:
        """Returns whether the server holds a lattice store rather than a plain repository."""
        return self._server.is_store or any(ref.encode() in refs for ref in (REMOVALS, TAGS))

    def push(self, plan: PushPlanner) -> int:
        return self._talk(lambda client: self._push(client, plan))

    def _push(self, client: GitClient, plan: PushPlanner) -> int:
        server_output = bytearray()
        request: PushRequest | None = None

        def update(refs: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
            nonlocal request
            if self._is_store(refs):
                raise push_to_store_error()
            request = plan(refs.get(_STATE_REF))
            return {_STATE_REF: ObjectID(request.state)} if request else {}

        def pack(*_: object, **__: object) -> tuple[int, Iterator[UnpackedObject]]:
            if request is None:
                return 0, iter(())
            count = len(request.names)
            entries = with_progress(request.source.entries(request.names), count, "Sending", self._progress)
            return count, (_as_dulwich_object(name, entry) for name, entry in entries)

        statuses = client.send_pack(self._server.path.encode(), update, pack, server_output.extend).ref_status
        if refusal := (statuses or {}).get(_STATE_REF):
            raise _rejection_error(refusal, server_output.decode("utf-8", "replace"))
        return request.source.transferred if request else 0

    def close(self) -> None:
        self._incoming_packs.close()


class _Haves:
    """What dulwich calls a graph walker. The list is short, so it is sent whatever the server answers."""

    def __init__(self, names: list[ObjectId]) -> None:
        self._names = iter(names)

    def __next__(self) -> ObjectId | None:
        return next(self._names, None)

    def ack(self, name: ObjectId) -> None: ...

    def nak(self) -> None: ...


def _as_dulwich_object(name: ObjectId, entry: bytes) -> UnpackedObject:
    """Wraps a pack entry so that dulwich sends it as it is, without compressing it again."""
    record = UnpackedObject(BLOB, sha=unhexlify(name))
    record.comp_chunks = [entry]
    return record


def _rejection_error(reason: str, server_output: str) -> Declined:
    """Returns the error for a rejected push, with the last lines that the server printed."""
    lines = [line.strip() for line in server_output.split("\n") if line.strip() and "\r" not in line]
    if any(
        sign in server_output + reason for sign in ("but expected", "already exists", "incorrect old value")
    ):
        return concurrent_push_error()
    return Declined(
        f"The remote rejected the push: {reason}." + "".join(f"\n  remote: {line}" for line in lines[-10:]),
        f"It must let you create and force-update {STATE_REF}.",
    )


def cause(error: BaseException) -> str:
    """Returns the innermost reason for a failure, without the wrapping that libraries give it."""
    while inner := error.__cause__ or getattr(error, "reason", None):
        if not isinstance(inner, BaseException):
            break
        error = inner
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.strip().rstrip(".")
