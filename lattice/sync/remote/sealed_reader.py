"""Fetches an encrypted remote, and authenticates it before anything in it is used."""

from contextlib import ExitStack, closing
from typing import NamedTuple

from lattice.errors import Declined, StoreDamaged
from lattice.git.entries import decode_entry
from lattice.git.refs import ObjectId
from lattice.git.trees import decode_tree
from lattice.store.repository import Repository
from lattice.sync.new_objects import NewObjects
from lattice.sync.remote.keys import Key
from lattice.sync.remote.sealed import MANIFEST, SEGMENTS, Manifest, Sealed, segments_id, unseal, write_stack
from lattice.sync.remote.seen import Seen, require_successor
from lattice.sync.remote.segments import SegmentSource
from lattice.sync.remote.uploads import is_store
from lattice.sync.state import commit_links, is_encrypted
from lattice.sync.transport.failures import reporting_remote_damage
from lattice.sync.transport.interface import STATE_REF, Fetched, ObjectSource, Transport


class Current(NamedTuple):
    """The remote as it is now, authenticated."""

    commit: ObjectId
    sealed: Sealed
    manifest: Manifest


class SealedReader:
    """Reads an encrypted remote, last seen as `seen`. Call `look` first: it sets `refs`."""

    def __init__(self, repository: Repository, transport: Transport, key: Key, seen: Seen | None) -> None:
        self.refs: dict[str, ObjectId] = {}
        self._repository = repository
        self._transport = transport
        self._key = key
        self._seen = seen
        self._downloaded: ObjectSource | None = None
        self._left_out: set[ObjectId] = set()
        self._sources = ExitStack()

    def close(self) -> None:
        self._sources.close()

    def look(self) -> Current | None:
        """Reads the remote's manifest, and refuses it unless it is genuine and no older than the last."""
        self.refs = self._transport.refs()
        if is_store(self._transport, self.refs):
            raise _plain_remote_error()
        current = None
        if STATE_REF in self.refs:
            with reporting_remote_damage():
                commit, sealed = self._read_sealed()
                current = Current(commit, sealed, unseal(sealed.manifest, self._key))
                is_whole = segments_id(sealed.segments) == current.manifest.segments
                if not is_whole or sealed.write(NewObjects()) != commit:
                    raise StoreDamaged("Its files are not those that its manifest names.")
        if self._seen:
            require_successor(self._seen.manifest, current.manifest if current else None)
        return current

    def _read_sealed(self) -> tuple[ObjectId, Sealed]:
        """Returns the remote's newest commit and what it holds. It is fetched only if it has changed."""
        known = NewObjects()
        seen = self._seen.sealed if self._seen else None
        if seen and seen.segments and seen.write(known) == self.refs[STATE_REF]:
            return self.refs[STATE_REF], seen
        fetched = self.fetch_after(seen.segments if seen else [])

        def read(name: ObjectId) -> tuple[int, bytes]:
            return decode_entry(known[name]) if name in known else fetched.source.read(name)

        commit = fetched.refs.get(STATE_REF, self.refs[STATE_REF])
        self.refs[STATE_REF] = commit
        root = commit_links(read, commit).tree
        files = decode_tree(root, read(root)[1])
        if not is_encrypted(read, files):
            raise _plain_remote_error()
        if not files.keys() >= {MANIFEST, SEGMENTS}:
            raise StoreDamaged("Its manifest or its segments are gone.")
        segments = decode_tree(files[SEGMENTS], read(files[SEGMENTS])[1])
        return commit, Sealed(read(files[MANIFEST])[1], list(segments.values()))

    def fetch_after(self, segments: list[ObjectId]) -> Fetched:
        """Fetches the remote, except for `segments`, which are or were its first."""
        shared = NewObjects()
        haves = write_stack(shared, segments)[::-1]
        fetched = self._transport.fetch({STATE_REF: self.refs[STATE_REF]}, haves, shared)
        self._downloaded = fetched.source
        self._left_out = set(segments)
        return fetched

    def open(self, segments: list[ObjectId]) -> SegmentSource:
        """Returns the objects in these segments, which are decrypted as they are needed."""
        repository = self._repository
        source = SegmentSource(
            segments, self._download, self._key, repository.transfer_folder, repository.progress
        )
        return self._sources.enter_context(closing(source))

    def _download(self, segment: ObjectId) -> bytes:
        """Returns a segment's encrypted bytes. A server cannot be asked for one alone."""
        source = self._downloaded
        if source is None or segment in self._left_out:
            source = self.fetch_after([]).source
        return source.read(segment)[1]


def _plain_remote_error() -> Declined:
    return Declined(
        "The remote is not encrypted, though this store has a key for it.",
        "Find out who replaced it. To encrypt a plain remote, add a new, empty repository with --key.",
    )
