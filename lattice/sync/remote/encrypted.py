"""A remote whose host sees only sizes and times: the store's objects lie in encrypted segments."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from lattice.errors import Declined, StoreDamaged
from lattice.git.links import reachable
from lattice.git.packs import COMMIT, TREE, decode_entry
from lattice.git.refs import ObjectId
from lattice.git.trees import decode_tree
from lattice.store.repository import Repository
from lattice.sync.new_objects import NewObjects
from lattice.sync.remote.interface import FetchResult, PushRequest
from lattice.sync.remote.keys import Key
from lattice.sync.remote.sealed import (
    MANIFEST,
    SEGMENTS,
    Manifest,
    Sealed,
    seal,
    segments_id,
    unseal,
    write_stack,
)
from lattice.sync.remote.seen import read_seen, require_successor, write_seen
from lattice.sync.remote.segments import SegmentSource, encrypt_segment
from lattice.sync.remote.uploads import Upload, has_foreign_refs, in_steps, is_store
from lattice.sync.state import commit_links, is_encrypted, local_tips
from lattice.sync.transport.failures import reporting_remote_damage
from lattice.sync.transport.interface import STATE_REF, Entries, Fetched, ObjectSource, PackEntry, Transport
from lattice.sync.transport.packed import PackedSource, with_progress
from objects_format.ids import compound_id

MAX_SMALL_SEGMENTS = 64
"""When pushes have added this many segments, the next one merges them."""
_MAX_GROWTH = 1.5
"""After `gc`, the segments are replaced if they are this many times as large as the store."""


class _Current(NamedTuple):
    """The remote as it is now, authenticated."""

    commit: ObjectId
    sealed: Sealed
    manifest: Manifest


class EncryptedRemote:
    """See `Remote`. `seen_file` records what this store last saw there."""

    def __init__(
        self, repository: Repository, transport: Transport, sender: str, key: Key, seen_file: Path
    ) -> None:
        self._repository = repository
        self._transport = transport
        self._sender = key.mac(sender.encode())[: len(sender)]
        self._key = key
        self._seen_file = seen_file
        self._seen = read_seen(seen_file)
        self._refs: dict[str, ObjectId] = {}
        self._current: _Current | None = None
        self._downloaded: ObjectSource | None = None
        self._left_out: set[ObjectId] = set()
        self._sources = ExitStack()
        self._upload: Upload

    def close(self) -> None:
        self._sources.close()

    def fetch(self, haves: Sequence[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        current = self._look()
        refs = {STATE_REF: current.manifest.state.encode()} if current else {}
        source = self._open(current.sealed.segments if current else [])
        return FetchResult(refs, source, has_foreign_refs(self._refs))

    def accept(self) -> None:
        if self._current:
            write_seen(self._seen_file, self._current.manifest, self._current.sealed)

    def state(self) -> ObjectId | None:
        current = self._look()
        self._upload = Upload(self._transport, self._refs, self._sender)
        return current.manifest.state.encode() if current else None

    def push(self, request: PushRequest | None) -> int:
        if request:
            self._send(request)
        self.accept()
        self._upload.clear(everyones=request is not None and request.has_removals)
        return self._upload.sent

    # Reading

    def _look(self) -> _Current | None:
        """Reads the remote's manifest, and refuses it unless it is genuine and no older than the last."""
        self._refs = self._transport.refs()
        if is_store(self._transport, self._refs):
            raise _plain_remote_error()
        current = None
        if STATE_REF in self._refs:
            with reporting_remote_damage():
                commit, sealed = self._read_sealed()
                current = _Current(commit, sealed, unseal(sealed.manifest, self._key))
                is_whole = segments_id(sealed.segments) == current.manifest.segments
                if not is_whole or sealed.write(NewObjects()) != commit:
                    raise StoreDamaged("Its files are not those that its manifest names.")
        if self._seen:
            require_successor(self._seen.manifest, current.manifest if current else None)
        self._current = current
        return current

    def _read_sealed(self) -> tuple[ObjectId, Sealed]:
        """Returns the remote's newest commit and what it holds. It is fetched only if it has changed."""
        known = NewObjects()
        seen = self._seen.sealed if self._seen else None
        if seen and seen.segments and seen.write(known) == self._refs[STATE_REF]:
            return self._refs[STATE_REF], seen
        fetched = self._fetch_after(seen.segments if seen else [])

        def read(name: ObjectId) -> tuple[int, bytes]:
            return decode_entry(known[name]) if name in known else fetched.source.read(name)

        commit = fetched.refs.get(STATE_REF, self._refs[STATE_REF])
        self._refs[STATE_REF] = commit
        root = commit_links(read, commit).tree
        files = decode_tree(root, read(root)[1])
        if not is_encrypted(read, files):
            raise _plain_remote_error()
        if not files.keys() >= {MANIFEST, SEGMENTS}:
            raise StoreDamaged("Its manifest or its segments are gone.")
        segments = decode_tree(files[SEGMENTS], read(files[SEGMENTS])[1])
        return commit, Sealed(read(files[MANIFEST])[1], list(segments.values()))

    def _fetch_after(self, segments: list[ObjectId]) -> Fetched:
        """Fetches the remote, except for `segments`, which are or were its first."""
        shared = NewObjects()
        haves = write_stack(shared, segments)[::-1]
        fetched = self._transport.fetch({STATE_REF: self._refs[STATE_REF]}, haves, shared)
        self._downloaded = fetched.source
        self._left_out = set(segments)
        return fetched

    def _open(self, segments: list[ObjectId]) -> SegmentSource:
        repository = self._repository
        source = SegmentSource(
            segments, self._download, self._key, repository.transfer_folder, repository.progress
        )
        return self._sources.enter_context(closing(source))

    def _download(self, segment: ObjectId) -> bytes:
        """Returns a segment's encrypted bytes. A server cannot be asked for one alone."""
        source = self._downloaded
        if source is None or segment in self._left_out:
            source = self._fetch_after([]).source
        return source.read(segment)[1]

    # Writing

    def _send(self, request: PushRequest) -> None:
        old = self._current
        erasures = _erasures_digest(self._repository)
        if old is None or old.manifest.erasures != erasures or self._is_mostly_expired(old, request):
            segments, size, merged = [], 0, []
            names = _all_objects(self._repository) if old else request.names
        else:
            segments, size = list(old.sealed.segments), old.manifest.size
            names, merged = request.names, segments[old.manifest.settled :]
        older: Iterator[PackEntry] = iter(())
        if len(merged) >= MAX_SMALL_SEGMENTS:
            del segments[-len(merged) :]
            self._fetch_after(segments)
            with reporting_remote_damage():
                older = self._open(merged).all_entries()
        kept = len(segments)

        source = PackedSource(self._repository.objects)
        new = with_progress(source.entries(sorted(names)), len(names), "Sending", self._repository.progress)
        state_entries = map(PackEntry._make, request.state_objects.items())
        last = NewObjects()
        for step, is_last in in_steps(chain(older, new, state_entries)):
            segments.append(self._encrypt_into(last, step) if is_last else self._upload_segment(step))
        is_small = old and kept == len(old.sealed.segments) == len(segments) - 1
        manifest = Manifest(
            remote=old.manifest.remote if old else os.urandom(16).hex(),
            counter=old.manifest.counter + 1 if old else 1,
            state=request.state.decode(),
            segments=segments_id(segments),
            settled=old.manifest.settled if old and is_small else len(segments),
            size=size + source.transferred,
            erasures=erasures,
        )
        self._publish(manifest, segments, last)

    def _is_mostly_expired(self, old: _Current, request: PushRequest) -> bool:
        stored = sum(pack.size for pack in self._repository.objects.packs)
        return request.has_removals and old.manifest.size > _MAX_GROWTH * stored

    def _encrypt_into(self, objects: NewObjects, step: Entries) -> ObjectId:
        name, entry = encrypt_segment(step, self._key)
        objects[name] = entry
        return name

    def _upload_segment(self, step: Entries) -> ObjectId:
        """Sends these objects as a segment, unless an interrupted push did, and returns its name.

        Encrypting again gives other bytes, so the step's label says which segment holds the objects.
        """
        contents = b"".join(step)

        def label_for(name: ObjectId) -> str:
            return f"{self._key.mac(name + contents)[:32]}-{name.decode()}"

        earlier = (label.rpartition("-")[2].encode() for label in self._upload.labels)
        segment = NewObjects()
        name = next((name for name in earlier if label_for(name) in self._upload.labels), None)
        name = name or self._encrypt_into(segment, step)
        self._upload.add_blobs([name], segment, label_for(name))
        return name

    def _publish(self, manifest: Manifest, segments: list[ObjectId], objects: NewObjects) -> None:
        sealed = Sealed(seal(manifest, self._key), segments)
        commit = sealed.write(objects)
        shared = NewObjects()
        if self._current:
            self._current.sealed.write(shared)
        self._upload.finish(commit, {name: objects[name] for name in objects if name not in shared}, shared)
        self._current = _Current(commit, sealed, manifest)


def _all_objects(repository: Repository) -> Collection[ObjectId]:
    tips = local_tips(repository)
    links = [*((tree, TREE) for tree in tips.set_trees()), *([(tips.head, COMMIT)] if tips.head else [])]
    return list(reachable(repository.objects.read, links))


def _erasures_digest(repository: Repository) -> str:
    """Returns a digest of the removal list, less the expiries."""
    kinds = repository.objects.tree(local_tips(repository).removals)
    erasures = (blob for kind, blob in kinds.items() if not kind.startswith("expired_"))
    return compound_id("erasures", *erasures)


def _plain_remote_error() -> Declined:
    return Declined(
        "The remote is not encrypted, though this store has a key for it.",
        "Find out who replaced it. To encrypt a plain remote, add a new, empty repository with --key.",
    )
