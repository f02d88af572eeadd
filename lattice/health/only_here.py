"""How much would be gone for good if this store were lost."""

from pathlib import Path

from msgspec import Struct

from lattice.commit.merge import changed_conversations, changed_observations, lacks
from lattice.store.contents import Contents, StoredConversation
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, walk
from lattice.sync import tracking
from lattice.system import clock


class OnlyHere(Struct, frozen=True):
    """What no remote had at the last push or pull: tool results, and conversations whose log is gone.

    The bytes are uncompressed.
    """

    conversations: int
    conversation_bytes: int
    artifacts: int
    artifact_bytes: int


def only_here(repository: Repository, newest: Commit | None) -> OnlyHere:
    """Counts what is pending or in the snapshot `newest`, and exists nowhere else.

    It asks no remote, and its cost follows what has not been pushed.
    """
    head = repository.contents(newest)
    remotes = _remote_contents(repository, newest) or [repository.contents(None)]
    conversations = [
        stored
        for _, stored in changed_conversations(head, remotes[0])
        if stored and not _has_source(stored) and all(lacks(remote, stored) for remote in remotes)
    ]
    observations = [found for _, found in changed_observations(head, remotes[0]) if found]
    artifact_sizes = {
        observation.artifact: observation.size
        for observation in observations + repository.pending.observations()
        if not any(remote.artifacts.get(observation.artifact) for remote in remotes)
    }
    return OnlyHere(
        conversations=len(conversations),
        conversation_bytes=sum(map(_size, conversations)),
        artifacts=len(artifact_sizes),
        artifact_bytes=sum(artifact_sizes.values()),
    )


def _remote_contents(repository: Repository, newest: Commit | None) -> list[Contents]:
    """Returns, for each remote, the newest snapshot here that the remote is known to have."""
    found = []
    for name, url in repository.settings().remotes.items():
        known = tracking.recall(repository, name, url)
        if known and known.snapshot:
            # If `gc` has dropped that very snapshot, the one before it stands in.
            history = walk(repository.objects, newest.name if newest else None)
            pushed = (
                commit
                for commit in history
                if commit.snapshot.id == known.snapshot or commit.snapshot.time < known.snapshot_time
            )
            found.append(repository.contents(next(pushed, None)))
    return found


def _has_source(conversation: StoredConversation) -> bool:
    """Returns whether a log that the conversation was read from still exists on this machine."""
    return any(
        source.host == clock.hostname() and source.path and Path(source.path).exists()
        for source in conversation.node.sources
    )


def _size(conversation: StoredConversation) -> int:
    return sum(chunk.size for chunk in conversation.newest.manifest.files().values())
