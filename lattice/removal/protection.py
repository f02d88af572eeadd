"""What expiry yields to: tags, live leases, and receipts in logs, stored or not."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from lattice.git.refs import ObjectId
from lattice.removal.unsaved import unsaved_receipts
from lattice.store.contents import Contents
from lattice.store.leases import Leases
from lattice.store.repository import Repository
from lattice.store.snapshots import walk
from lattice.store.versions import Version
from objects_format.derived import ChunkIndex, IndexedEvent
from objects_format.ledgers import Tags


class Protection:
    """Holds for all of history at once, so that the head keeps whatever a tagged snapshot keeps.

    For the same reason a tag protects a conversation whole, not just the version that it saw.
    """

    def __init__(self, repository: Repository, tips: Sequence[ObjectId | None], tags: Tags) -> None:
        self.snapshots = {tag.snapshot for tag in tags.live().values()}
        self._repository = repository
        self._tips = tips

    def covers(self, name: str, session: str | None) -> bool:
        """Whether a tag or a lease holds a conversation or an observation. The sieve adds receipts."""
        return name in self._tagged or session in self._leased

    @cached_property
    def unsaved_receipts(self) -> set[str]:
        head = self._repository.contents(self._repository.head())
        stored = receipts_in(version for c in head.all_conversations() for version in c.versions.values())
        return unsaved_receipts(self._repository, head, stored)

    @cached_property
    def _leased(self) -> set[str]:
        return Leases(self._repository.path).live()

    @cached_property
    def _tagged(self) -> set[str]:
        """The conversations and observations in tagged snapshots."""
        objects = self._repository.objects
        names: set[str] = set()
        previous = Contents(objects, None)
        for commit in walk(objects, *self._tips) if self.snapshots else ():
            if commit.snapshot.id in self.snapshots:
                tagged = Contents(objects, commit.snapshot.tree)
                names.update(name for name, *_ in tagged.conversations.changes_since(previous.conversations))
                names.update(name for name, *_ in tagged.observations.changes_since(previous.observations))
                previous = tagged
        return names


def receipts_in(versions: Iterable[Version]) -> set[str]:
    """The observations that these versions hold receipts for."""
    return {receipt for event in events_with("receipts", versions) for receipt in event.receipts}


def events_with(field: str, versions: Iterable[Version]) -> Iterator[IndexedEvent]:
    """The events that set an optional `field`. Chunks where none does are not even decoded."""
    for version in versions:
        for blob in map(version.index_object, version.files):
            if f'"{field}":'.encode() in version.objects.blob(blob):
                records = version.objects.node(blob, ChunkIndex).records
                yield from (event for record in records for event in record.events if getattr(event, field))
