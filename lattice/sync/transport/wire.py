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
from lattice.git.packs import BLOB
from lattice.git.refs import REMOVALS, TAGS, ObjectId
from lattice.store.repository import Repository
from lattice.sync.state import STATE_REF, STORE_REFS
from lattice.sync.transport.addresses import ServerAddress
from lattice.sync.transport.incoming import IncomingPack
from lattice.sync.transport.interface import (
    FetchResult,
    Plan,
    PushRequest,
    not_for_pushing,
    overtaken,
    unsound,
)
from lattice.sync.transport.packed import PackedSource, counted

T = TypeVar("T")

_STATE_REF = Ref(STATE_REF.encode())
_PROTOCOL_VERSION = 0
"""Later versions save listing the refs, of which a remote has one, and need SSH to pass a variable."""


class WireTransport(ABC):
    def __init__(self, repository: Repository, server: ServerAddress) -> None:
        self._repository = repository
        self._server = server
        self._spools = ExitStack()

    @abstractmethod
    def _talk(self, conversation: Callable[[GitClient], T]) -> T:
        """Runs `conversation`, perhaps again with credentials. A failure to connect is `Declined`."""

    def fetch(self, haves: list[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        return self._talk(lambda client: self._fetch(client, haves, skip))

    def _fetch(self, client: GitClient, haves: list[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        repository = self._repository
        spool = IncomingPack(repository.objects.pack_folder, repository.objects, repository.progress)
        self._spools.enter_context(closing(spool))

        def wants(refs: Mapping[Ref, ObjectID], depth: int | None = None) -> list[ObjectID]:
            return [ObjectID(name) for name in self._ours(refs).values() if name not in skip]

        walker: Any = _Haves(haves)
        refs = client.fetch_pack(
            self._server.path, wants, walker, spool.write, protocol_version=_PROTOCOL_VERSION
        ).refs
        try:
            spool.index()
        except StoreDamaged as error:
            raise unsound(error) from error
        return FetchResult(self._ours(refs), spool, has_other_refs=bool(refs.keys() - {_STATE_REF}))

    def _ours(self, refs: Mapping[Ref, ObjectID | None]) -> dict[str, ObjectId]:
        names = STORE_REFS if self._is_store(refs) else (STATE_REF,)
        return {ref: name for ref in names if (name := refs.get(Ref(ref.encode())))}

    def _is_store(self, refs: Collection[Ref]) -> bool:
        return self._server.is_store or any(ref.encode() in refs for ref in (REMOVALS, TAGS))

    def push(self, plan: Plan) -> int:
        return self._talk(lambda client: self._push(client, plan))

    def _push(self, client: GitClient, plan: Plan) -> int:
        source, said = PackedSource(self._repository.objects), bytearray()
        shipment: PushRequest | None = None

        def update(refs: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
            nonlocal shipment
            if self._is_store(refs):
                raise not_for_pushing()
            shipment = plan(refs.get(_STATE_REF))
            return {_STATE_REF: ObjectID(shipment.state)} if shipment else {}

        def pack(*_: object, **__: object) -> tuple[int, Iterator[UnpackedObject]]:
            names = shipment.names if shipment else ()
            entries = counted(source.entries(names), len(names), "Sending", self._repository.progress)
            return len(names), (_record(name, entry) for name, entry in entries)

        statuses = client.send_pack(self._server.path.encode(), update, pack, said.extend).ref_status
        if refusal := (statuses or {}).get(_STATE_REF):
            raise _refused(refusal, said.decode("utf-8", "replace"))
        return source.transferred

    def close(self) -> None:
        self._spools.close()


class _Haves:
    """What dulwich calls a graph walker. The list is short, so it is sent whatever the server answers."""

    def __init__(self, names: list[ObjectId]) -> None:
        self._names = iter(names)

    def __next__(self) -> ObjectId | None:
        return next(self._names, None)

    def ack(self, name: ObjectId) -> None: ...

    def nak(self) -> None: ...


def _record(name: ObjectId, entry: bytes) -> UnpackedObject:
    """dulwich sends `comp_chunks` as they are, type and size included, instead of compressing again."""
    record = UnpackedObject(BLOB, sha=unhexlify(name))
    record.comp_chunks = [entry]
    return record


def _refused(reason: str, said: str) -> Declined:
    lines = [line.strip() for line in said.split("\n") if line.strip() and "\r" not in line]
    if any(sign in said + reason for sign in ("but expected", "already exists", "incorrect old value")):
        return overtaken()
    return Declined(
        f"The remote rejected the push: {reason}." + "".join(f"\n  remote: {line}" for line in lines[-10:]),
        f"It must let you create and force-update {STATE_REF}.",
    )


def cause(error: BaseException) -> str:
    """The innermost reason for a failure, without the wrapping that libraries give it."""
    while inner := error.__cause__ or getattr(error, "reason", None):
        if not isinstance(inner, BaseException):
            break
        error = inner
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return text.strip().rstrip(".")
