"""What the removal list leaves of one snapshot, conversation or observation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from msgspec.structs import replace

from lattice.commit.merge import artifact_blob
from lattice.git.refs import ObjectId
from lattice.removal.conversation_redactor import ConversationCleaner
from lattice.removal.entries import Aliases, ListedObservations
from lattice.removal.history_redactor import HistoryRedactor
from lattice.removal.protection import Protection, receipts_in
from lattice.store.contents import Contents, StoredConversation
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
    is_forgotten: bool


class RemovalFilter:
    """Gives one answer for an item, whichever snapshot it is in. `heads` are the trees being rewritten."""

    def __init__(
        self, removals: Removals, heads: Sequence[Contents], protection: Protection, *, rescan: bool = False
    ) -> None:
        aliases = Aliases(removals.aliases)
        self.scrubber = HistoryRedactor(removals, rescan=rescan)
        self._heads = heads
        self._objects = heads[0].objects
        self._protection = protection
        self._cleaner = ConversationCleaner(self._objects, self.scrubber)
        self._artifacts: dict[tuple[ObjectId, str | None], _CleanedArtifact | None] = {}
        self._forgotten_conversations = removals.forgotten_conversations
        self._forgotten_artifacts = aliases.widen(self.scrubber.erasures.artifacts)
        self._forgot_session = cache(self.scrubber.erasures.forgot_session)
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
        if cleaned := self._cleaned_artifact(blob, observation.arguments):
            if cleaned.is_forgotten:
                return None
            redactions, blob = observation.redactions + cleaned.redactions, cleaned.blob
            observation = replace(observation, artifact=cleaned.id, size=cleaned.size, redactions=redactions)
        return None if self.forgets(observation) else Seen(observation, blob)

    def forgets(self, observation: Observation) -> bool:
        if observation.artifact in self._forgotten_artifacts or observation in self._forgotten_observations:
            return True
        return self._forgot_session(observation.session) and observation.session not in self._live_sessions

    @cached_property
    def _live_sessions(self) -> set[str | None]:
        """A forgotten session lives again once `add --force` has revived its conversation."""
        conversations = (conversation for head in self._heads for conversation in head.all_conversations())
        return {c.node.session for c in conversations if c.id not in self._forgotten_conversations}

    def expires(self, observation: Observation) -> bool:
        return observation in self._expired_observations and not self.protects(observation)

    def protects(self, observation: Observation) -> bool:
        return (
            self._protection.covers(observation.id, observation.session)
            or observation.id in self._receipts
            or observation.id in self._protection.unsaved_receipts
        )

    @cached_property
    def _receipts(self) -> set[str]:
        """The observations that the conversations which stay hold receipts for."""
        conversations = (conversation for head in self._heads for conversation in head.all_conversations())
        return receipts_in(c.versions[name] for c in conversations for name in self.kept_versions(c))

    def _cleaned_artifact(self, blob: ObjectId, arguments: str | None) -> _CleanedArtifact | None:
        """None if the artifact stays as it is."""
        command = arguments if arguments and "lattice" in arguments else None
        if (blob, command) not in self._artifacts:
            self._artifacts[blob, command] = self._clean_artifact(self._objects.blob(blob), command)
        return self._artifacts[blob, command]

    def _clean_artifact(self, old: bytes, command: str | None) -> _CleanedArtifact | None:
        new, count = self.scrubber.artifact(old, command)
        if not count:
            return None
        # Another machine may have forgotten it when only some of its secrets were known.
        is_forgotten = self.scrubber.erasures.is_among(old, self._forgotten_artifacts)
        return _CleanedArtifact(content_id(new), self._objects.write_blob(new), len(new), count, is_forgotten)
