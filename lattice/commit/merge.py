"""Compares and merges the trees of two snapshots. The cost follows their differences."""

from collections.abc import Iterator

from lattice.commit.draft import Draft, union
from lattice.errors import StoreDamaged
from lattice.git.refs import ObjectId
from lattice.store.contents import Contents, StoredConversation
from objects_format.content import Observation
from objects_format.layout import FIRST_FORMAT


def covers(new: Contents, old: Contents) -> bool:
    """Returns whether `new` has every record and observation that `old` has."""
    conversations = (stored for _, stored in changed_conversations(old, new) if stored)
    if any(change.new is None for change in new.observations.changes_since(old.observations)):
        return False
    return not any(lacks(new, stored) for stored in conversations)


def lacks(contents: Contents, conversation: StoredConversation) -> bool:
    """Returns whether merging the conversation into `contents` would change which versions it holds."""
    there = contents.conversation(conversation.id)
    return there is None or union(there, conversation).versions.keys() != there.versions.keys()


def merge_trees(ours: Contents, theirs: Contents) -> Contents:
    """Merges two trees into one that holds the content of both. The result is the same in either order."""
    if not ours.root or not theirs.root or ours.root == theirs.root:
        return ours if ours.root else theirs
    draft = Draft(ours)
    draft.require_format(theirs.format)
    differing = []
    for name, conversation in changed_conversations(theirs, ours):
        differing.append(name)
        if conversation:
            draft.merge_conversation(conversation)
    if draft.format > FIRST_FORMAT:
        for conversation in filter(None, map(draft.conversation, differing)):
            draft.absorb_former(conversation)
    displaced: set[str] = set()
    for name, observation in changed_observations(theirs, ours):
        if observation is None:
            continue
        known = ours.observation(name)
        if known is None or observation.merge(known) != known:
            draft.set_observation(observation)
            draft.set_artifact(observation.artifact, artifact_blob(theirs, observation))
            if known and known.artifact != observation.artifact:
                displaced.add(known.artifact)
    for name, old, new in theirs.artifacts.changes_since(ours.artifacts):
        if old and new:  # One side has as a single blob what the other has in parts.
            draft.set_artifact(name, max(old, new))
    return _without_unobserved(draft.finish(), displaced) if draft.is_edited else ours


def in_format(contents: Contents, version: int) -> Contents:
    """Returns the same content in a tree whose format is at least `version`."""
    if contents.root is None or contents.format >= version:
        return contents
    draft = Draft(contents)
    draft.require_format(version)
    return draft.finish()


def _without_unobserved(contents: Contents, artifacts: set[str]) -> Contents:
    """Removes those of `artifacts` that no observation names any more.

    Two machines may have redacted one observation's artifact differently, and only one copy wins.
    """
    if not artifacts:
        return contents
    draft = Draft(contents)
    for artifact in artifacts - {observation.artifact for observation in contents.all_observations()}:
        draft.set_artifact(artifact, None)
    return draft.finish()


def changed_conversations(new: Contents, old: Contents) -> Iterator[tuple[str, StoredConversation | None]]:
    """Yields the id of each conversation that differs, if only in its index, and what `new` has under it."""
    changes = (*new.conversations.changes_since(old.conversations), *new.index.changes_since(old.index))
    return ((name, new.conversation(name)) for name in sorted({change.name for change in changes}))


def changed_observations(new: Contents, old: Contents) -> Iterator[tuple[str, Observation | None]]:
    """Yields the id of each observation that differs, and what `new` has under it."""
    for name, _, blob in new.observations.changes_since(old.observations):
        yield name, new.objects.node(blob, Observation) if blob else None


def artifact_blob(contents: Contents, observation: Observation) -> ObjectId:
    """Returns the blob of an observation's artifact. Raises `StoreDamaged` if the tree lacks it."""
    blob = contents.artifacts.get(observation.artifact)
    if blob is None:
        raise StoreDamaged(f"The observation {observation.id} has lost its artifact.")
    return blob
