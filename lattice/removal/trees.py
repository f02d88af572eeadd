"""Whole trees: passing them through the removal filter. The cost follows the differences."""

from collections import Counter
from collections.abc import Iterable, Iterator

from lattice.commit.draft import Draft
from lattice.commit.merge import artifact_blob, changed_conversations, changed_observations
from lattice.git.refs import ObjectId
from lattice.removal.filter import RemovalFilter, Seen
from lattice.store.contents import Contents
from objects_format.ledgers import ExpiredVersion, Removals


class TreeFilter:
    """Filters one tree after another, each by its difference from the one before."""

    def __init__(self, sieve: RemovalFilter, empty: Contents) -> None:
        self._sieve = sieve
        self._input = self._output = empty
        self._altered: set[str] = set()
        """The conversations and observations in which `_output` differs from `_input`."""
        self._artifact_of: dict[str, str] = {}
        self._observers: Counter[str] = Counter()
        self._blobs: dict[str, ObjectId] = {}

    def filter(self, contents: Contents) -> Contents:
        # While the sieve has altered nothing, the tree itself is the nearest thing to the result.
        draft = Draft(self._output if self._altered else contents)
        draft.format = contents.format  # The tree before may be of another branch.
        self._conversations(contents, draft)
        for artifact in self._observations(contents, draft):
            blob = self._blobs[artifact] if self._observers[artifact] else None
            if blob != draft.base.artifacts.get(artifact):
                draft.set_artifact(artifact, blob)
        self._input, self._output = contents, draft.finish() if self._altered else contents
        return self._output

    def _conversations(self, contents: Contents, draft: Draft) -> None:
        for name, stored in changed_conversations(contents, self._input):
            kept = self._sieve.conversation(stored) if stored else None
            self._note(name, altered=kept is not stored)
            if kept is None:
                if draft.base.conversations.get(name):
                    draft.remove_conversation(name)
            elif kept is not stored or draft.base is not contents:
                draft.set_conversation(kept)

    def _observations(self, contents: Contents, draft: Draft) -> set[str]:
        """Returns the artifacts that may have gained their first observer, or lost their last."""
        artifacts: set[str] = set()
        for name, stored in changed_observations(contents, self._input):
            seen = self._sieve.observation(stored, contents) if stored else None
            kept = seen.observation if seen else None
            self._note(name, altered=kept != stored)
            artifacts.update(self._recount(name, seen), [stored.artifact] if stored else [])
            if kept is None:
                if draft.base.observations.get(name):
                    draft.remove_observation(name)
            elif kept != stored or draft.base is not contents:
                draft.set_observation(kept)
        return artifacts

    def _recount(self, name: str, seen: Seen | None) -> Iterator[str]:
        if before := self._artifact_of.pop(name, None):
            self._observers[before] -= 1
            yield before
        if seen:
            artifact = self._artifact_of[name] = seen.observation.artifact
            self._observers[artifact] += 1
            self._blobs[artifact] = seen.blob
            yield artifact

    def _note(self, name: str, *, altered: bool) -> None:
        if altered:
            self._altered.add(name)
        else:
            self._altered.discard(name)


def passes(sieve: RemovalFilter, contents: Contents, since: Contents) -> bool:
    """Whether the sieve leaves alone all that `contents` holds and `since` does not."""
    conversations = (stored for _, stored in changed_conversations(contents, since) if stored)
    observations = (stored for _, stored in changed_observations(contents, since) if stored)
    return all(sieve.conversation(stored) is stored for stored in conversations) and all(
        sieve.observation(stored, contents) == Seen(stored, artifact_blob(contents, stored))
        for stored in observations
    )


def expiring_versions(trees: Iterable[Contents], conversations: set[str]) -> Removals:
    """An entry for every version of these conversations in any of `trees`."""
    found: set[ExpiredVersion] = set()
    previous = None
    for tree in trees if conversations else ():
        previous = previous or Contents(tree.objects, None)
        for name, _, folder in tree.conversations.changes_since(previous.conversations):
            entries = tree.objects.tree(folder) if name in conversations else {}
            found.update(ExpiredVersion(name, entry[:-1]) for entry in entries if entry.endswith("/"))
        previous = tree
    return Removals(expired_versions=frozenset(found))
