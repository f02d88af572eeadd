"""A remote whose host sees only sizes and times: the store's objects lie in encrypted segments."""

import os
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from pathlib import Path

from lattice.git.entries import COMMIT, TREE
from lattice.git.links import reachable
from lattice.git.refs import ObjectId
from lattice.store.repository import Repository
from lattice.sync.new_objects import NewObjects
from lattice.sync.remote.interface import FetchResult, PushRequest
from lattice.sync.remote.keys import Key
from lattice.sync.remote.sealed import Manifest, Sealed, seal, segments_id
from lattice.sync.remote.sealed_reader import Current, SealedReader
from lattice.sync.remote.seen import read_seen, write_seen
from lattice.sync.remote.segments import encrypt_segment
from lattice.sync.remote.uploads import Upload, has_foreign_refs, in_steps
from lattice.sync.state import local_tips
from lattice.sync.transport.failures import reporting_remote_damage
from lattice.sync.transport.interface import STATE_REF, Entries, PackEntry, Transport
from lattice.sync.transport.packed import PackedSource, with_progress
from objects_format.ids import compound_id

MAX_SMALL_SEGMENTS = 64
"""When pushes have added this many segments, the next one merges them."""
_MAX_GROWTH = 1.5
"""After `gc`, the segments are replaced if they are this many times as large as the store."""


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
        self._reader = SealedReader(repository, transport, key, read_seen(seen_file))
        self._current: Current | None = None
        self._upload: Upload

    def close(self) -> None:
        self._reader.close()

    def fetch(self, haves: Sequence[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        current = self._current = self._reader.look()
        refs = {STATE_REF: current.manifest.state.encode()} if current else {}
        source = self._reader.open(current.sealed.segments if current else [])
        return FetchResult(refs, source, has_foreign_refs(self._reader.refs))

    def accept(self) -> None:
        if self._current:
            write_seen(self._seen_file, self._current.manifest, self._current.sealed)

    def state(self) -> ObjectId | None:
        current = self._current = self._reader.look()
        self._upload = Upload(self._transport, self._reader.refs, self._sender)
        return current.manifest.state.encode() if current else None

    def push(self, request: PushRequest | None) -> int:
        if request:
            self._send(request)
        self.accept()
        self._upload.clear(everyones=request is not None and request.has_removals)
        return self._upload.sent

    def _send(self, request: PushRequest) -> None:
        old = self._current
        erasures = _erasures_digest(self._repository)
        must_replace = old and (old.manifest.erasures != erasures or self._is_mostly_expired(old, request))
        base = None if must_replace else old
        names = _all_objects(self._repository) if must_replace else request.names
        kept, to_merge = self._kept_and_merged(base) if base else ([], [])

        source = PackedSource(self._repository.objects)
        new = with_progress(source.entries(sorted(names)), len(names), "Sending", self._repository.progress)
        state_entries = map(PackEntry._make, request.state_objects.items())
        last = NewObjects()
        segments = kept + [
            self._encrypt_into(last, step) if is_last else self._upload_segment(step)
            for step, is_last in in_steps(chain(to_merge, new, state_entries))
        ]
        only_adds_one = base is not None and segments[:-1] == base.sealed.segments
        manifest = Manifest(
            remote=old.manifest.remote if old else os.urandom(16).hex(),
            counter=old.manifest.counter + 1 if old else 1,
            state=request.state.decode(),
            segments=segments_id(segments),
            settled=base.manifest.settled if base and only_adds_one else len(segments),
            size=(base.manifest.size if base else 0) + source.transferred,
            erasures=erasures,
        )
        self._publish(manifest, segments, last)

    def _kept_and_merged(self, base: Current) -> tuple[list[ObjectId], Iterable[PackEntry]]:
        """Returns the segments that stay as they are, and the objects of those that are due to be merged."""
        segments, settled = base.sealed.segments, base.manifest.settled
        if len(segments) - settled < MAX_SMALL_SEGMENTS:
            return segments, []
        self._reader.fetch_after(segments[:settled])
        with reporting_remote_damage():
            return segments[:settled], self._reader.open(segments[settled:]).all_entries()

    def _is_mostly_expired(self, old: Current, request: PushRequest) -> bool:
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
        self._current = Current(commit, sealed, manifest)


def _all_objects(repository: Repository) -> Collection[ObjectId]:
    tips = local_tips(repository)
    links = [*((tree, TREE) for tree in tips.set_trees()), *([(tips.head, COMMIT)] if tips.head else [])]
    return list(reachable(repository.objects.read, links))


def _erasures_digest(repository: Repository) -> str:
    """Returns a digest of the removal list, less the expiries."""
    kinds = repository.objects.tree(local_tips(repository).removals)
    erasures = (blob for kind, blob in kinds.items() if not kind.startswith("expired_"))
    return compound_id("erasures", *erasures)
