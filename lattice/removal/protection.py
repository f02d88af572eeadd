"""Finds what may not expire: whatever a tag, a live lease or a receipt holds.

A receipt stands in an agent's log in place of a tool result, so the store has the only copy of that result.
Receipts count whether or not their log has been added yet.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lattice.git.refs import ObjectId
from lattice.ingest.selection import known_folders
from lattice.sources import discovery, own_output
from lattice.store.contents import Contents, StoredConversation
from lattice.store.leases import Leases
from lattice.store.repository import Repository
from lattice.store.snapshots import walk
from lattice.store.versions import Version
from lattice.system import clock
from objects_format.content import ChunkRef
from objects_format.derived import ChunkIndex, IndexedEvent
from objects_format.grow_only_sets import Tags
from objects_format.ids import OBSERVATION_ID

_BLOCK_BYTES = 1024 * 1024
_OVERLAP_BYTES = 256
"""More than lies between the start of a receipt and the end of its id."""


class Protection:
    """Tells what tags and leases protect. `snapshots` are the ids of the tagged snapshots.

    The answer is the same throughout history, so that the head keeps whatever a tagged snapshot keeps. For
    the same reason a tag protects a conversation whole, and not only the version in its snapshot.
    """

    def __init__(self, repository: Repository, tips: Sequence[ObjectId | None], tags: Tags) -> None:
        self.snapshots = {tag.snapshot for tag in tags.live().values()}
        self._repository = repository
        self._tips = tips

    def covers(self, name: str, session: str | None) -> bool:
        """Tells whether a tag or a lease holds the conversation or observation with the id `name`."""
        return name in self._tagged or session in self._leased

    @cached_property
    def unsaved_receipts(self) -> set[str]:
        """The ids of the observations that have a receipt in a log which `add` has yet to read."""
        head = self._repository.contents(self._repository.head())
        return _unsaved_receipts(self._repository, head, receipts_in(versions_of(head.all_conversations())))

    @cached_property
    def _leased(self) -> set[str]:
        return Leases(self._repository.path).live()

    @cached_property
    def _tagged(self) -> set[str]:
        """The ids of the conversations and observations in tagged snapshots."""
        objects = self._repository.objects
        names: set[str] = set()
        if not self.snapshots:
            return names
        previous = Contents(objects, None)
        for commit in walk(objects, *self._tips):
            if commit.snapshot.id in self.snapshots:
                tagged = Contents(objects, commit.snapshot.tree)
                names.update(name for name, *_ in tagged.conversations.changes_since(previous.conversations))
                names.update(name for name, *_ in tagged.observations.changes_since(previous.observations))
                previous = tagged
        return names


def versions_of(conversations: Iterable[StoredConversation]) -> Iterator[Version]:
    for conversation in conversations:
        yield from conversation.versions.values()


def receipts_in(versions: Iterable[Version]) -> set[str]:
    """Returns the ids of the observations that these versions hold receipts for."""
    return {receipt for event in events_with("receipts", versions) for receipt in event.receipts}


def events_with(field: str, versions: Iterable[Version]) -> Iterator[IndexedEvent]:
    """Yields the events that set an optional `field`. Chunks in which none does are not decoded."""
    for version in versions:
        for blob in map(version.index_object, version.files):
            if f'"{field}":'.encode() in version.objects.blob(blob):
                for record in version.objects.node(blob, ChunkIndex).records:
                    yield from (event for event in record.events if getattr(event, field))


def _unsaved_receipts(repository: Repository, head: Contents, stored: set[str]) -> set[str]:
    """Returns the receipts in queued logs, in the agents' folders, and in sources that have grown.

    For a source that has not grown, the `stored` receipts are left out: its conversation protects them, and
    only for as long as it stays.
    """
    # Lines are counted because redaction changes a log's size, but never its number of lines.
    stored_lines = {path: sum(each.lines for each in chunks) for path, chunks in _stored_chunks(head).items()}
    receipts: set[str] = set()
    for path in {*stored_lines, *_waiting_logs(repository)}:
        with suppress(OSError):  # Most sources are deleted in time.
            found, lines = _scan(Path(path))
            if lines == stored_lines.get(path):
                found -= stored
            receipts |= found
    return receipts


def unsaved_logs(repository: Repository) -> Iterator[str]:
    """Yields the paths of this machine's logs, except those that have the size of their stored version."""
    stored = _stored_chunks(repository.contents(repository.head()))
    for path in {*stored, *_waiting_logs(repository)}:
        with suppress(OSError):
            if Path(path).stat().st_size != sum(chunk.size for chunk in stored.get(path, ())):
                yield path


def _stored_chunks(head: Contents) -> dict[str, list[ChunkRef]]:
    """Returns the chunks that the store has of each of this machine's sources, by path."""
    chunks: dict[str, list[ChunkRef]] = {}
    for conversation in head.all_conversations():
        for version in reversed(conversation.newest_first):
            for source in conversation.node.versions[version.id].seen:
                if source.path and source.host == clock.hostname():
                    chunks[source.path] = version.manifest.chunks
    return chunks


def _waiting_logs(repository: Repository) -> Iterator[str]:
    """Yields the paths of the logs that a later `add` may read."""
    yield from repository.pending.deferred_imports().values()
    for folder in known_folders(repository):
        if folder.exists:
            yield from (found for found in discovery.walk(folder.path) if isinstance(found, str))


def _scan(path: Path) -> tuple[set[str], int]:
    """Returns the receipts in a file, and its number of lines. It may hold gigabytes, so none is parsed."""
    receipts: set[str] = set()
    lines = 0
    overlap = b""
    for block in _blocks(path):
        lines += block.count(b"\n")
        text = overlap + block
        for receipt in text.split(own_output.RECEIPT_TYPE.encode())[1:]:
            receipts.update(OBSERVATION_ID.findall(receipt[:_OVERLAP_BYTES].decode(errors="replace")))
        overlap = text[-_OVERLAP_BYTES:]
    return receipts, lines


def _blocks(path: Path) -> Iterator[bytes]:
    """Yields a log's bytes in blocks, unpacking a `.zst` as far as it is whole."""
    import zstandard

    if not path.is_file():
        return
    opener = zstandard.open if path.suffix == ".zst" else open
    with opener(path, "rb") as file, suppress(zstandard.ZstdError):
        while block := file.read(_BLOCK_BYTES):
            yield block
