"""What the removal list leaves of one snapshot, conversation or observation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from lattice.errors import StoreDamaged
from lattice.history.removal.cleaning import ConversationCleaner
from lattice.history.removal.entries import Aliases, ListedObservations
from lattice.history.removal.protection import Protection, receipts_in
from lattice.history.removal.scrubber import Scrubber
from lattice.store.contents import Contents, StoredConversation
from lattice.store.refs import ObjectId
from objects_format.content import Observation
from objects_format.ids import content_id
from objects_format.ledgers import Removals


class Seen(NamedTuple):
    """An observation, and the blob of its artifact."""

    observation: Observation
    blob: ObjectId


class _CleanedArtifact(NamedTuple):
    id: str
    blob: ObjectId
    size: int
    redactions: int


class Sieve:
    """Gives one answer for an item, whichever snapshot it is in. `heads` are the trees being rewritten."""

    def __init__(
        self, removals: Removals, heads: Sequence[Contents], protection: Protection, *, rescan: bool = False
    ) -> None:
        aliases = Aliases(removals.aliases)
        self.scrubber = Scrubber(removals, rescan=rescan)
        self._heads = heads
        self._objects = heads[0].objects
        self._protection = protection
        self._cleaner = ConversationCleaner(self._objects, self.scrubber)
        self._artifacts: dict[ObjectId, _CleanedArtifact | None] = {}
        self._forgotten_conversations = removals.forgotten_conversations
        self._forgotten_artifacts = aliases.widen(removals.forgotten_artifacts)
        self._forgotten_observations = ListedObservations(removals.forgotten_observations)
        self._expired_snapshots = removals.expired_snapshots - protection.snapshots
        self._expired_observations = ListedObservations(removals.expired_observations)
        self._expired_versions: dict[str, set[str]] = defaultdict(set)
        for entry in removals.expired_versions:
            self._expired_versions[entry.conversation] |= aliases.widen([entry.version])

    def drops_snapshot(self, snapshot_id: str) -> bool:
        return snapshot_id in self._expired_snapshots

    def conversation(self, conversation: StoredConversation) -> StoredConversation | None:
        """The very same object, if nothing in it changes."""
        kept = self.kept_versions(conversation)
        if not kept:
            return None
        if len(kept) < len(conversation.versions):
            node = replace(conversation.node, versions={v: conversation.node.versions[v] for v in kept})
            versions = {v: conversation.versions[v] for v in kept}
            conversation = StoredConversation(conversation.id, node, versions)
        return self._cleaner.clean(conversation) if self.scrubber else conversation

    def kept_versions(self, conversation: StoredConversation) -> list[str]:
        if conversation.id in self._forgotten_conversations:
            return []
        expired = self._expired_versions.get(conversation.id)
        if not expired or self._protection.covers(conversation.id, conversation.node.session):
            return list(conversation.versions)
        # Earlier versions are part of the present ones, and go with them even if no entry names them.
        if expired.issuperset(self._present_versions(conversation.id)):
            return []
        return [version for version in conversation.versions if version not in expired]

    def _present_versions(self, conversation_id: str) -> Iterable[str]:
        copies = (head.conversation(conversation_id) for head in self._heads)
        return (version for copy in copies if copy for version in copy.versions)

    def observation(self, observation: Observation, contents: Contents) -> Seen | None:
        if self.forgets(observation) or self.expires(observation):
            return None
        blob = artifact_blob(contents, observation)
        if not self.scrubber:
            return Seen(observation, blob)
        observation = self.scrubber.observation(observation)
        if cleaned := self._cleaned_artifact(blob):
            redactions, blob = observation.redactions + cleaned.redactions, cleaned.blob
            observation = replace(observation, artifact=cleaned.id, size=cleaned.size, redactions=redactions)
        return None if self.forgets(observation) else Seen(observation, blob)

    def forgets(self, observation: Observation) -> bool:
        return (
            observation.artifact in self._forgotten_artifacts or observation in self._forgotten_observations
        )

    def expires(self, observation: Observation) -> bool:
        return observation in self._expired_observations and not self.protects(observation)

    def protects(self, observation: Observation) -> bool:
        return (
            self._protection.covers(observation.id, observation.session) or observation.id in self._receipts
        )

    @cached_property
    def _receipts(self) -> set[str]:
        """The observations that the conversations which stay hold receipts for."""
        conversations = (conversation for head in self._heads for conversation in head.all_conversations())
        return receipts_in(c.versions[name] for c in conversations for name in self.kept_versions(c))

    def _cleaned_artifact(self, blob: ObjectId) -> _CleanedArtifact | None:
        if blob not in self._artifacts:
            data, count = self.scrubber.artifact(self._objects.blob(blob))
            self._artifacts[blob] = (
                _CleanedArtifact(content_id(data), self._objects.write_blob(data), len(data), count)
                if count
                else None
            )
        return self._artifacts[blob]


def artifact_blob(contents: Contents, observation: Observation) -> ObjectId:
    blob = contents.artifacts.get(observation.artifact)
    if blob is None:
        raise StoreDamaged(f"The observation {observation.id} has lost its artifact.")
    return blob
