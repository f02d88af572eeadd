"""How much would be gone for good if this store were lost."""

from pathlib import Path

from msgspec import Struct

from lattice.commit.merge import changed_conversations, changed_observations, lacks
from lattice.git.refs import MAIN
from lattice.store.contents import Contents, StoredConversation
from lattice.store.repository import Repository
from lattice.store.snapshots import walk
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


def only_here(repository: Repository) -> OnlyHere:
    """Asks no remote. The cost follows what has not been pushed."""
    head = repository.contents(repository.head())
    remotes = _remote_contents(repository) or [repository.contents(None)]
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


def _remote_contents(repository: Repository) -> list[Contents]:
    """For each remote, the newest snapshot here that it is known to have."""
    found = []
    for name, url in repository.settings().remotes.items():
        known = tracking.recall(repository, name, url)
        if known and known.snapshot:
            # If `gc` has dropped that very snapshot, the one before it stands in.
            history = walk(repository.objects, repository.refs.get(MAIN))
            pushed = (
                commit
                for commit in history
                if commit.snapshot.id == known.snapshot or commit.snapshot.time < known.snapshot_time
            )
            found.append(repository.contents(next(pushed, None)))
    return found


def _has_source(conversation: StoredConversation) -> bool:
    return any(
        source.host == clock.hostname() and source.path and Path(source.path).exists()
        for source in conversation.node.sources
    )


def _size(conversation: StoredConversation) -> int:
    return sum(chunk.size for chunk in conversation.newest.manifest.files().values())
