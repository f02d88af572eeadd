"""Remotes over SSH and HTTP on a machine without git, through dulwich's client as it comes."""

import os
from binascii import unhexlify
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from dulwich.client import GitClient, get_transport_and_path
from dulwich.config import ConfigFile, StackedConfig
from dulwich.errors import GitProtocolError
from dulwich.objects import ZERO_SHA, ObjectID
from dulwich.pack import UnpackedObject
from dulwich.refs import Ref

from lattice.errors import LatticeError
from lattice.git.entries import BLOB
from lattice.git.refs import ObjectId, RefMove
from lattice.sync.transport.addresses import ServerAddress
from lattice.sync.transport.failures import (
    SILENCE_SECONDS,
    TransferFailed,
    has_terminal,
    reporting_remote_damage,
)
from lattice.sync.transport.incoming import IncomingPacks
from lattice.sync.transport.interface import Entries, Fetched
from lattice.system.progress import Progress

_PROTOCOL_VERSION = 0
"""Later versions save listing the refs, of which a remote has few, and need SSH to pass a variable."""
_UNATTENDED_SSH = b"ssh -o BatchMode=yes -o ConnectTimeout=60 -o ServerAliveInterval=60"


class DulwichTransport:
    """A repository on a server. Fetched packs are kept in `folder`."""

    def __init__(self, url: str, server: ServerAddress, folder: Path, progress: Progress) -> None:
        self.is_store = server.is_store
        self._url = url
        self._server = server
        self._folder = folder
        self._progress = progress
        self._fetched = ExitStack()

    def refs(self) -> dict[str, ObjectId]:
        with self._client() as (client, path):
            return _refs(client.get_refs(path, protocol_version=_PROTOCOL_VERSION).refs)

    def fetch(self, refs: Mapping[str, ObjectId], haves: Sequence[ObjectId], shared: Entries) -> Fetched:
        incoming = self._fetched.enter_context(closing(IncomingPacks(self._folder, self._progress)))

        wanted = refs.keys()

        def wants(refs: Mapping[Ref, ObjectID], depth: int | None = None) -> list[ObjectID]:
            return [ObjectID(name) for ref, name in _refs(refs).items() if ref in wanted]

        walker: Any = _Haves(haves)
        with self._client() as (client, path):
            result = client.fetch_pack(
                path, wants, walker, incoming.write, protocol_version=_PROTOCOL_VERSION
            )
        with reporting_remote_damage():
            incoming.index()
        return Fetched({ref: name for ref, name in _refs(result.refs).items() if ref in refs}, incoming)

    def push(self, ref: str, move: RefMove, entries: Entries, shared: Entries) -> None:
        self._send({ref: move.new}, entries, expected={ref: move.old})

    def delete(self, refs: Collection[str]) -> None:
        self._send(dict.fromkeys(refs), {}, expected={})

    def close(self) -> None:
        self._fetched.close()

    def _send(
        self, values: Mapping[str, ObjectId | None], entries: Entries, expected: Mapping[str, ObjectId | None]
    ) -> None:
        def update(listed: dict[Ref, ObjectID]) -> dict[Ref, ObjectID]:
            if any(_refs(listed).get(ref) != old for ref, old in expected.items()):
                raise GitProtocolError("A ref has moved.")
            return {Ref(ref.encode()): ObjectID(new or ZERO_SHA) for ref, new in values.items()}

        def pack(*_: object, **__: object) -> tuple[int, Iterator[UnpackedObject]]:
            return len(entries), (_as_dulwich_object(name, entry) for name, entry in entries.items())

        said = bytearray()
        with self._client(said) as (client, path):
            statuses = client.send_pack(path, update, pack, said.extend).ref_status or {}
            if refusals := [status for status in statuses.values() if status]:
                raise GitProtocolError(*refusals)

    @contextmanager
    def _client(self, said: bytes | bytearray = b"") -> Iterator[tuple[GitClient, bytes]]:
        """Yields a client and the repository's path, and explains whatever goes wrong in the block.

        `said` gathers what the server prints meanwhile.
        """
        try:
            client, path = get_transport_and_path(
                self._url, config=_config(), thin_packs=False, ssh_command=os.environ.get("GIT_SSH_COMMAND")
            )
            yield client, os.fsencode(path)
        except LatticeError:
            raise
        except Exception as error:  # dulwich and urllib3 report a broken conversation in many ways.
            lines = [
                line for line in said.decode("utf-8", "replace").split("\n") if line and "\r" not in line
            ]
            reasons = [*(f"remote: {line}" for line in lines), str(error) or type(error).__name__]
            raise TransferFailed(reasons).explained(self._server) from error


class _Haves:
    """What dulwich calls a graph walker. The list is short, so it is sent whatever the server answers."""

    def __init__(self, names: Sequence[ObjectId]) -> None:
        self._names = iter(names)

    def __next__(self) -> ObjectId | None:
        return next(self._names, None)

    def ack(self, name: ObjectId) -> None: ...

    def nak(self) -> None: ...


def _config() -> StackedConfig:
    """Returns the user's global and system config, over defaults that keep a transfer from hanging."""
    defaults = ConfigFile()
    defaults.set((b"http",), b"timeout", b"%d" % SILENCE_SECONDS)
    if not has_terminal():
        defaults.set((b"core",), b"sshCommand", _UNATTENDED_SSH)
    return StackedConfig([*StackedConfig.default_backends(), defaults])


def _refs(listed: Mapping[Ref, ObjectID | None]) -> dict[str, ObjectId]:
    return {os.fsdecode(ref): name for ref, name in listed.items() if name and ref.startswith(b"refs/")}


def _as_dulwich_object(name: ObjectId, entry: bytes) -> UnpackedObject:
    """Wraps a pack entry so that dulwich sends it as it is, without compressing it again."""
    record = UnpackedObject(BLOB, sha=unhexlify(name))
    record.comp_chunks = [entry]
    return record
