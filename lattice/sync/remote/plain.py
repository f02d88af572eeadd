"""A remote that holds the store's own objects, as they are."""

from collections.abc import Collection, Iterator, Sequence

from lattice.git.entries import BLOB, entry_type
from lattice.git.refs import STORE_REFS, ObjectId
from lattice.store.repository import Repository
from lattice.sync.remote.interface import FetchResult, PushRequest
from lattice.sync.remote.uploads import Upload, has_foreign_refs, in_steps, is_store
from lattice.sync.transport.interface import STATE_REF, PackEntry, Transport
from lattice.sync.transport.packed import PackedSource, with_progress


class PlainRemote:
    """See `Remote`. `sender` is this store's name in the refs of an unfinished push."""

    def __init__(self, repository: Repository, transport: Transport, sender: str) -> None:
        self._repository = repository
        self._transport = transport
        self._sender = sender
        self._upload: Upload

    def fetch(self, haves: Sequence[ObjectId], skip: Collection[ObjectId]) -> FetchResult:
        listed = self._transport.refs()
        names = STORE_REFS if is_store(self._transport, listed) else (STATE_REF,)
        refs = {ref: listed[ref] for ref in names if ref in listed}
        has_other_refs = has_foreign_refs(listed)
        if wanted := {ref: name for ref, name in refs.items() if name not in skip}:
            fetched = self._transport.fetch(wanted, haves, {})
            return FetchResult({**refs, **fetched.refs}, fetched.source, has_other_refs)
        return FetchResult(refs, PackedSource(self._repository.objects, received=0), has_other_refs)

    def accept(self) -> None:
        """There is nothing to note beyond what `tracking` keeps of every remote."""

    def state(self) -> ObjectId | None:
        refs = self._transport.refs()
        self._upload = Upload(self._transport, refs, self._sender)
        return refs.get(STATE_REF)

    def push(self, request: PushRequest | None) -> int:
        if request:
            self._send(request)
        self._upload.clear(everyones=request is not None and request.has_removals)
        return self._upload.sent

    def _send(self, request: PushRequest) -> None:
        """Sends the blobs, which are nearly all of the bytes, in steps. The rest goes with the last."""
        upload = self._upload
        rest = dict(request.state_objects)

        def blobs() -> Iterator[PackEntry]:
            entries = PackedSource(self._repository.objects).entries(sorted(request.names))
            for entry in with_progress(entries, len(request.names), "Sending", self._repository.progress):
                if entry_type(entry.data) == BLOB:
                    yield entry
                else:
                    rest[entry.name] = entry.data

        for step, is_last in in_steps(blobs()):
            if is_last:
                rest.update(step)
            else:
                upload.add_blobs(step, step)
        if request.replaced_head:
            upload.keep(request.replaced_head, request.replaced_objects, request.old_state_objects)
        # Given the old state, git would walk its history, of which a rewrite has left only a part.
        upload.finish(request.state, rest, {} if request.rewritten else request.old_state_objects)
