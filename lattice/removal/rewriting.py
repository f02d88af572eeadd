"""Rewrites one history through a `RemovalFilter`, or two histories into one.

Snapshots keep their ids, times and hosts. The cost follows the differences between them, not their size.
"""

from collections import Counter
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from msgspec.structs import replace

from lattice.commit.draft import Draft
from lattice.commit.merge import (
    artifact_blob,
    changed_conversations,
    changed_observations,
    in_format,
    merge_trees,
)
from lattice.git.refs import ObjectId
from lattice.history.ancestry import Graph, parents_first
from lattice.removal.filter import KeptObservation, RemovalFilter
from lattice.store.contents import Contents
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, walk, write_commit


class _FilteredSnapshot(NamedTuple):
    """A snapshot as one history has it: its parents' snapshot ids, and its filtered tree and message."""

    commit: Commit
    parents: list[str]
    tree: ObjectId | None
    message: str


class Rewrite:
    """One rewrite. Inside `Objects.writing()`, call `add_history` for each history, and then `finish`."""

    def __init__(self, repository: Repository, removal_filter: RemovalFilter) -> None:
        self._repository = repository
        self._objects = repository.objects
        self._filter = removal_filter
        self._copies: dict[str, list[_FilteredSnapshot]] = {}
        self._tips: list[str] = []

    @property
    def snapshots(self) -> set[str]:
        """The ids of all snapshots added so far, dropped or not."""
        return set(self._copies)

    def add_history(self, tip: Commit | None) -> Contents:
        """Filters every snapshot behind `tip`, and returns what is left of the tip's contents.

        Where two histories have the same snapshot, the commit of the one added later is preferred.
        """
        empty = Contents(self._objects, None)
        if tip is None:
            return empty
        trees = TreeFilter(self._filter, empty)
        history = {commit.name: commit for commit in walk(self._objects, tip.name)}
        order = parents_first([tip.name], lambda name: history[name].snapshot.parents)
        for done, name in enumerate(order, 1):
            parents = [history[parent].snapshot.id for parent in history[name].snapshot.parents]
            self._add_snapshot(history[name], parents, trees)
            self._repository.progress("Rewriting snapshots", done, len(history))
        self._tips.append(tip.snapshot.id)
        return trees.filter(self._repository.contents(tip))

    def _add_snapshot(self, commit: Commit, parents: list[str], trees: "TreeFilter") -> None:
        snapshot = commit.snapshot
        if self._filter.drops_snapshot(snapshot.id):
            copy = _FilteredSnapshot(commit, parents, tree=None, message="")
        else:
            tree = trees.filter(self._repository.contents(commit)).root
            copy = _FilteredSnapshot(commit, parents, tree, self._filter.redactor.label(snapshot.message))
        self._copies.setdefault(snapshot.id, []).insert(0, copy)

    def finish(self, version: int) -> list[Commit]:
        """Writes the commits, and returns the new tips, less any that is another's ancestor.

        `version` is the format that the removal list needs. Every snapshot states at least that.
        """
        graph = Graph()
        replacements: dict[str, list[Commit]] = {}  # Each snapshot's new commit or, if dropped, its parents.
        for name in parents_first(self._tips, self._parents_of):
            candidates: list[Commit] = []
            for parent in self._parents_of(name):
                candidates += replacements.get(parent, [])
            parents = graph.independent(candidates)
            if self._filter.drops_snapshot(name):
                replacements[name] = parents
            else:
                commit = self._write(self._copies[name], parents, version)
                graph.add(commit)
                replacements[name] = [commit]
        return graph.independent(commit for tip in self._tips for commit in replacements[tip])

    def _parents_of(self, snapshot_id: str) -> list[str]:
        return [parent for copy in self._copies[snapshot_id] for parent in copy.parents]

    def _write(self, copies: list[_FilteredSnapshot], parents: list[Commit], version: int) -> Commit:
        """Returns the commit for the union of a snapshot's copies. An unchanged commit is reused."""
        contents = reduce(merge_trees, (Contents(self._objects, copy.tree) for copy in copies))
        contents = in_format(contents, version)
        old = copies[0].commit
        new = replace(
            old.snapshot, parents=tuple(parent.name for parent in parents), message=copies[0].message
        )
        if contents.root and contents.root != new.tree:
            new = replace(new, tree=contents.root, root=contents.root_digest())
        return old if new == old.snapshot else write_commit(self._objects, new)


class TreeFilter:
    """Filters one tree after another, each by its difference from the one before."""

    def __init__(self, removal_filter: RemovalFilter, empty: Contents) -> None:
        self._filter = removal_filter
        self._input = empty
        self._output = empty
        self._altered: set[str] = set()
        """The conversations and observations in which `_output` differs from `_input`."""
        self._artifact_of: dict[str, str] = {}
        self._observation_counts: Counter[str] = Counter()
        self._blobs: dict[str, ObjectId] = {}

    def filter(self, contents: Contents) -> Contents:
        """Returns what the filter leaves of `contents`. An artifact stays while an observation names it."""
        # While the filter has altered nothing, the tree itself is the nearest thing to the result.
        draft = Draft(self._output if self._altered else contents)
        draft.format = contents.format  # The tree before may be of another branch.
        self._filter_conversations(contents, draft)
        for artifact in self._filter_observations(contents, draft):
            blob = self._blobs[artifact] if self._observation_counts[artifact] else None
            if blob != draft.base.artifacts.get(artifact):
                draft.set_artifact(artifact, blob)
        self._input = contents
        self._output = draft.finish() if self._altered else contents
        return self._output

    def _filter_conversations(self, contents: Contents, draft: Draft) -> None:
        """Brings `draft` up to date with the conversations that differ from the tree before."""
        for name, stored in changed_conversations(contents, self._input):
            kept = self._filter.conversation(stored) if stored else None
            self._set_altered(name, altered=kept is not stored)
            if kept is None:
                if draft.base.conversations.get(name):
                    draft.remove_conversation(name)
            elif kept is not stored or draft.base is not contents:
                draft.set_conversation(kept)

    def _filter_observations(self, contents: Contents, draft: Draft) -> set[str]:
        """Brings `draft` up to date with the observations that differ from the tree before.

        Returns the artifacts that may have gained their first observation, or lost their last.
        """
        artifacts: set[str] = set()
        for name, stored in changed_observations(contents, self._input):
            filtered = self._filter.observation(stored, contents) if stored else None
            kept = filtered.observation if filtered else None
            self._set_altered(name, altered=kept != stored)
            artifacts.update(self._recount(name, filtered))
            if stored:
                artifacts.add(stored.artifact)
            if kept is None:
                if draft.base.observations.get(name):
                    draft.remove_observation(name)
            elif kept != stored or draft.base is not contents:
                draft.set_observation(kept)
        return artifacts

    def _recount(self, name: str, filtered: KeptObservation | None) -> Iterator[str]:
        """Updates the counts for the observation `name`, and yields the artifacts whose count changed."""
        if before := self._artifact_of.pop(name, None):
            self._observation_counts[before] -= 1
            yield before
        if filtered:
            artifact = filtered.observation.artifact
            self._artifact_of[name] = artifact
            self._observation_counts[artifact] += 1
            self._blobs[artifact] = filtered.blob
            yield artifact

    def _set_altered(self, name: str, *, altered: bool) -> None:
        if altered:
            self._altered.add(name)
        else:
            self._altered.discard(name)


def leaves_unchanged(removal_filter: RemovalFilter, contents: Contents, since: Contents) -> bool:
    """Tells whether the filter would change nothing of what `contents` holds and `since` does not."""
    for _, conversation in changed_conversations(contents, since):
        if conversation and removal_filter.conversation(conversation) is not conversation:
            return False
    for _, observation in changed_observations(contents, since):
        if observation:
            unchanged = KeptObservation(observation, artifact_blob(contents, observation))
            if removal_filter.observation(observation, contents) != unchanged:
                return False
    return True
