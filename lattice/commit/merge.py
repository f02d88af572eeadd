"""Compares and merges the trees of two snapshots. The cost follows their differences."""

from collections.abc import Iterator

from lattice.commit.draft import Draft, union
from lattice.errors import StoreDamaged
from lattice.git.refs import ObjectId
from lattice.store.contents import Contents, StoredConversation
from objects_format.content import Observation


def covers(new: Contents, old: Contents) -> bool:
    """Whether `new` has every record and observation that `old` has."""
    conversations = (stored for _, stored in changed_conversations(old, new) if stored)
    observations = (blob for _, _, blob in new.observations.changes_since(old.observations))
    return all(observations) and not any(lacks(new, stored) for stored in conversations)


def lacks(contents: Contents, conversation: StoredConversation) -> bool:
    """Whether the conversation has a version that would stay if it were merged into `contents`."""
    there = contents.conversation(conversation.id)
    return there is None or union(there, conversation).versions.keys() != there.versions.keys()


def joined(ours: Contents, theirs: Contents) -> Contents:
    """The union of two trees under the version rule. The same in either order."""
    if not ours.root or not theirs.root or ours.root == theirs.root:
        return ours if ours.root else theirs
    draft = Draft(ours)
    draft.require_format(theirs.format)
    for _, conversation in changed_conversations(theirs, ours):
        if conversation:
            draft.merge_conversation(conversation)
    displaced: set[str] = set()
    for name, observation in changed_observations(theirs, ours):
        known = ours.observation(name) if observation else None
        if observation and observation.merge(known or observation) != known:
            draft.set_observation(observation)
            draft.set_artifact(observation.artifact, artifact_blob(theirs, observation))
            if known and known.artifact != observation.artifact:
                displaced.add(known.artifact)
    return _without_unobserved(draft.finish(), displaced) if draft.is_edited else ours


def in_format(contents: Contents, version: int) -> Contents:
    """The same tree, stating at least this format."""
    if contents.root is None or contents.format >= version:
        return contents
    draft = Draft(contents)
    draft.require_format(version)
    return draft.finish()


def _without_unobserved(contents: Contents, artifacts: set[str]) -> Contents:
    """Two machines may have cleaned one observation's artifact differently, and only one copy wins."""
    if not artifacts:
        return contents
    draft = Draft(contents)
    for artifact in artifacts - {observation.artifact for observation in contents.all_observations()}:
        draft.set_artifact(artifact, None)
    return draft.finish()


def changed_conversations(new: Contents, old: Contents) -> Iterator[tuple[str, StoredConversation | None]]:
    """Each conversation that differs, if only in its index, as `new` has it."""
    changes = (*new.conversations.changes_since(old.conversations), *new.index.changes_since(old.index))
    return ((name, new.conversation(name)) for name in sorted({name for name, _, _ in changes}))


def changed_observations(new: Contents, old: Contents) -> Iterator[tuple[str, Observation | None]]:
    for name, _, blob in new.observations.changes_since(old.observations):
        yield name, new.objects.node(blob, Observation) if blob else None


def artifact_blob(contents: Contents, observation: Observation) -> ObjectId:
    blob = contents.artifacts.get(observation.artifact)
    if blob is None:
        raise StoreDamaged(f"The observation {observation.id} has lost its artifact.")
    return blob
