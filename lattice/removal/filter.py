"""Decides what the removal list leaves of one snapshot, conversation or observation."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from msgspec.structs import replace

from lattice.commit.merge import artifact_blob
from lattice.git.refs import ObjectId
from lattice.removal.conversation_redactor import ConversationRedactor
from lattice.removal.entries import Aliases, ListedObservations
from lattice.removal.history_redactor import HistoryRedactor
from lattice.removal.protection import Protection, receipts_in
from lattice.store.contents import Contents, StoredConversation
from lattice.store.parts import read_content, write_content
from objects_format.content import Observation
from objects_format.grow_only_sets import Removals, former_entry
from objects_format.ids import content_id


class KeptObservation(NamedTuple):
    """An observation as it is to be stored, and the blob of its artifact."""

    observation: Observation
    blob: ObjectId


class _CleanedArtifact(NamedTuple):
    id: str
    blob: ObjectId
    size: int
    redactions: int
    is_forgotten: bool


class RemovalFilter:
    """Applies `removals` to single items, with one answer for an item whichever snapshot it is in.

    `heads` are the newest trees of the histories being rewritten. `redactor` records every text that changed.
    """

    def __init__(
        self, removals: Removals, heads: Sequence[Contents], protection: Protection, *, rescan: bool = False
    ) -> None:
        aliases = Aliases(removals.aliases)
        self.redactor = HistoryRedactor(removals, rescan=rescan)
        self._heads = heads
        self._objects = heads[0].objects
        self._protection = protection
        self._conversation_redactor = ConversationRedactor(self._objects, self.redactor)
        self._artifacts: dict[tuple[ObjectId, str | None], _CleanedArtifact | None] = {}
        self._forgotten_conversations = removals.forgotten_conversations
        self._forgotten_artifacts = aliases.with_aliases(self.redactor.erasures.artifacts)
        self._forgot_session = cache(self.redactor.erasures.forgot_session)
        self._forgotten_observations = ListedObservations(removals.forgotten_observations)
        self._expired_snapshots = removals.expired_snapshots - protection.snapshots
        self._expired_observations = ListedObservations(removals.expired_observations)
        self._expired_versions: dict[str, set[str]] = defaultdict(set)
        for entry in removals.expired_versions:
            self._expired_versions[entry.conversation] |= aliases.with_aliases([entry.version])

    def drops_snapshot(self, snapshot_id: str) -> bool:
        return snapshot_id in self._expired_snapshots

    def conversation(self, conversation: StoredConversation) -> StoredConversation | None:
        """Returns what is left of a conversation: None if nothing, and the same object if nothing changes."""
        kept = self.kept_versions(conversation)
        if not kept:
            return None
        if len(kept) < len(conversation.versions):
            facts = {name: conversation.node.versions[name] for name in kept}
            versions = {name: conversation.versions[name] for name in kept}
            conversation = StoredConversation(
                conversation.id, replace(conversation.node, versions=facts), versions
            )
        return self._conversation_redactor.clean(conversation) if self.redactor else conversation

    def forgets_conversation(self, conversation_id: str) -> bool:
        """Tells whether `forget` took this conversation, under this id or under a later one."""
        return not self._forgotten_conversations.isdisjoint((conversation_id, former_entry(conversation_id)))

    def kept_versions(self, conversation: StoredConversation) -> list[str]:
        """Returns the ids of the conversation's versions that are neither forgotten nor expired."""
        if self.forgets_conversation(conversation.id):
            return []
        expired = self._expired_versions.get(conversation.id)
        if not expired or self._protection.covers(conversation.id, conversation.node.session):
            return list(conversation.versions)
        # Earlier versions are part of the present ones, and go with them even if no entry names them.
        if expired.issuperset(self._present_versions(conversation.id)):
            return []
        return [version for version in conversation.versions if version not in expired]

    def _present_versions(self, conversation_id: str) -> Iterator[str]:
        """Yields the ids of the versions that the heads have of a conversation."""
        for head in self._heads:
            if conversation := head.conversation(conversation_id):
                yield from conversation.versions

    def _present_conversations(self) -> Iterator[StoredConversation]:
        for head in self._heads:
            yield from head.all_conversations()

    def observation(self, observation: Observation, contents: Contents) -> KeptObservation | None:
        """Returns an observation of `contents` with its artifact, both redacted, or None if it goes."""
        if self.forgets(observation) or self.expires(observation):
            return None
        blob = artifact_blob(contents, observation)
        if not self.redactor:
            return KeptObservation(observation, blob)
        observation = self.redactor.observation(observation)
        if cleaned := self._cleaned_artifact(blob, observation.arguments):
            if cleaned.is_forgotten:
                return None
            blob = cleaned.blob
            redactions = observation.redactions + cleaned.redactions
            observation = replace(observation, artifact=cleaned.id, size=cleaned.size, redactions=redactions)
        return None if self.forgets(observation) else KeptObservation(observation, blob)

    def forgets(self, observation: Observation) -> bool:
        """Tells whether `forget` took this observation, its artifact or its session."""
        if observation.artifact in self._forgotten_artifacts or observation in self._forgotten_observations:
            return True
        return self._forgot_session(observation.session) and observation.session not in self._live_sessions

    @cached_property
    def _live_sessions(self) -> set[str | None]:
        """The sessions that still have a conversation. `add --force` can revive a forgotten one."""
        return {
            conversation.node.session
            for conversation in self._present_conversations()
            if not self.forgets_conversation(conversation.id)
        }

    def expires(self, observation: Observation) -> bool:
        """Tells whether this observation has expired and nothing protects it."""
        return observation in self._expired_observations and not self.protects(observation)

    def protects(self, observation: Observation) -> bool:
        """Tells whether a tag, a lease or a receipt holds this observation."""
        return (
            self._protection.covers(observation.id, observation.session)
            or observation.id in self._receipts
            or observation.id in self._protection.unsaved_receipts
        )

    @cached_property
    def _receipts(self) -> set[str]:
        """The observations that the conversations which stay hold receipts for."""
        return receipts_in(
            conversation.versions[name]
            for conversation in self._present_conversations()
            for name in self.kept_versions(conversation)
        )

    def _cleaned_artifact(self, blob: ObjectId, arguments: str | None) -> _CleanedArtifact | None:
        """Returns the redacted artifact, or None if it stays as it is. The answer is remembered."""
        # Only a command that ran lattice can change the result, so all others share one answer.
        command = arguments if arguments and "lattice" in arguments else None
        if (blob, command) not in self._artifacts:
            self._artifacts[blob, command] = self._clean_artifact(blob, command)
        return self._artifacts[blob, command]

    def _clean_artifact(self, blob: ObjectId, command: str | None) -> _CleanedArtifact | None:
        old = read_content(self._objects, blob)
        new, count = self.redactor.artifact(old, command)
        if not count:
            return None
        # Another machine may have forgotten it when only some of its secrets were known.
        is_forgotten = self.redactor.erasures.is_among(old, self._forgotten_artifacts)
        return _CleanedArtifact(
            id=content_id(new),
            blob=write_content(self._objects, new, like=blob),
            size=len(new),
            redactions=count,
            is_forgotten=is_forgotten,
        )
