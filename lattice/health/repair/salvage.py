"""Writes damaged snapshots again, from what can still be read of them.

Each keeps its id, as in a removal. So a later `pull` from a store that has all of it fills the gaps.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, reduce

from msgspec import Struct
from msgspec.structs import replace

from lattice.commit.draft import Draft
from lattice.commit.index import index_version
from lattice.commit.merge import merge_trees
from lattice.errors import StoreDamaged
from lattice.git.links import links
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.git.trees import Tree
from lattice.history.ancestry import parents_first
from lattice.store.contents import Contents, StoredConversation
from lattice.store.parts import find_content, read_content
from lattice.store.snapshots import Commit, new_commit, write_commit
from lattice.store.versions import Version
from lattice.system import clock
from objects_format import layout
from objects_format.content import ChunkRef, Conversation, Manifest, Observation, Source
from objects_format.ids import CONTENT_ID, OBSERVATION_ID, content_id


class Completeness:
    """Tells whether an object and everything below it can be read. It reads each object once."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._complete: set[ObjectId] = set()
        self._broken: set[ObjectId] = set()

    def is_complete(self, name: ObjectId) -> bool:
        """Checks a blob, a tree or a parentless commit. A history would recurse too deeply."""
        if name not in self._complete and name not in self._broken:
            try:
                children = links(*self._objects.read(name, check=True))
                # Visit every child, even after a broken one, so that `unseen` leaves them all out.
                results = [self.is_complete(child) for child, _ in children]
                is_complete = all(results)
            except StoreDamaged:
                is_complete = False
            if is_complete:
                self._complete.add(name)
            else:
                self._broken.add(name)
        return name in self._complete

    def unseen(self) -> list[ObjectId]:
        """Returns the objects on disk that no check so far has reached."""
        return sorted(self._objects.names() - self._complete - self._broken)


class Gaps(Struct):
    """What could not be read. `conversations` gives the ids of the damaged versions, where known."""

    conversations: dict[str, set[str]] = {}
    chunks: dict[str, list[ChunkRef] | None] = {}
    """The chunks of each conversation's damaged versions, or None if their list is lost too."""
    observations: set[str] = set()
    sources: set[Source] = set()
    commits: set[ObjectId] = set()
    listings: set[ObjectId] = set()
    """Trees that listed conversations or tool results, which therefore cannot be named."""


class Salvage:
    """Rewrites snapshots without their unreadable parts, and notes those in `gaps`.

    Use it inside `Objects.writing()`. `snapshots` are all the readable commits on disk.
    """

    def __init__(self, objects: Objects, snapshots: Mapping[ObjectId, Commit]) -> None:
        self.gaps = Gaps()
        self.rewritten = 0
        self._objects = objects
        self._snapshots = snapshots
        self._completeness = Completeness(objects)
        self._is_complete = self._completeness.is_complete
        self._salvaged: dict[ObjectId, Commit] = {}

    def history(self, tip: ObjectId) -> Commit | None:
        """Salvages the history of `tip`, and returns its new tip, or None if that commit is gone."""
        for name in parents_first([tip], self._parents):
            if name not in self._snapshots:
                self.gaps.commits.add(name)
            elif name not in self._salvaged:
                self._salvaged[name] = self._salvage_snapshot(self._snapshots[name])
        return self._salvaged.get(tip)

    def orphans(self, head: Commit | None) -> Commit | None:
        """Writes a snapshot after `head` with what only a lost commit or listing led to.

        Returns None if there is nothing of the kind. Call `history` first.
        """
        draft = Draft(Contents(self._objects, head.snapshot.tree if head else None))
        for name in self._completeness.unseen():
            entries = self._tree(name)
            # Of the trees that list ids, only those of conversations and observations have digests too.
            if layout.SUMS not in entries:
                continue
            for entry, child in entries.items():
                if entry.endswith("/") and CONTENT_ID.fullmatch(entry[:-1]):
                    self._take_conversation(draft, entry[:-1], child, merge=True)
                elif OBSERVATION_ID.fullmatch(entry):
                    self._take_observation(draft, entry, child, None)
        if not draft.is_edited or (contents := draft.finish()).root == draft.base.root:
            return None
        message = "Recover what a damaged snapshot held"
        return new_commit(contents, [head] if head else [], message, time=clock.now(), host=clock.hostname())

    def _parents(self, name: ObjectId) -> tuple[ObjectId, ...]:
        return self._snapshots[name].snapshot.parents if name in self._snapshots else ()

    def _salvage_snapshot(self, commit: Commit) -> Commit:
        """Returns the commit, or a rewritten one if its tree is damaged or its parents changed."""
        old = commit.snapshot
        readable = [name for name in old.parents if name in self._salvaged]
        parents = [self._salvaged[name] for name in readable]
        new = replace(old, parents=tuple(parent.name for parent in parents))
        if self._is_complete(old.tree):
            contents = Contents(self._objects, old.tree)
        else:
            trees = (Contents(self._objects, parent.snapshot.tree) for parent in parents)
            base = reduce(merge_trees, trees, Contents(self._objects, None))
            earlier = self._snapshots[readable[0]].snapshot.tree if readable else None
            contents = self._rebuild(base, old.tree, earlier)
        assert contents.root is not None
        new = replace(new, tree=contents.root, root=contents.root_digest())
        if new == old:
            return commit
        self.rewritten += 1
        return write_commit(self._objects, new)

    def _rebuild(self, base: Contents, tree: ObjectId, earlier: ObjectId | None) -> Contents:
        """Returns `base` plus the readable part of what `tree` adds to `earlier`, newly indexed."""
        draft = Draft(base)
        top = self._listing(tree)
        before = self._tree(earlier)
        with suppress(StoreDamaged):
            draft.require_format(Contents(self._objects, tree).format)
        conversations = f"{layout.CONVERSATIONS}/"
        for name, folder in self._new_items(top.get(conversations), before.get(conversations)):
            self._take_conversation(draft, name, folder)
        observations = f"{layout.OBSERVATIONS}/"
        for name, blob in self._new_items(top.get(observations), before.get(observations)):
            self._take_observation(draft, name, blob, top.get(f"{layout.ARTIFACTS}/"))
        return draft.finish()

    def _take_conversation(self, draft: Draft, name: str, folder: ObjectId, *, merge: bool = False) -> None:
        """Puts the readable versions in `folder` into the draft, and notes the others.

        With `merge`, the folder may be older than what the draft has, so it is added and replaces nothing.
        """
        entries = self._tree(folder)
        trees = {entry.rstrip("/"): tree for entry, tree in entries.items() if entry.endswith("/")}
        node = self._metadata(draft, name, entries.get(layout.CONVERSATION_FILE))
        complete = {
            version: tree
            for version, tree in trees.items()
            if node and version in node.versions and self._is_complete(tree)
        }
        if not complete or complete != trees:
            self.gaps.conversations[name] = trees.keys() - complete.keys()
            self.gaps.chunks[name] = self._chunks(
                [trees[version] for version in self.gaps.conversations[name]]
            )
            self.gaps.sources.update(node.sources if node else ())
        elif not merge:
            # This snapshot's copy holds all that an earlier, damaged one did.
            self.gaps.conversations.pop(name, None)
            self.gaps.chunks.pop(name, None)
        if node is None or not complete:
            return
        known = draft.base.conversation(name)
        donors = list(known.versions.values()) if known else []
        versions = {
            version: index_version(node.agent, Version(self._objects, version, tree, None), donors)
            for version, tree in complete.items()
        }
        stored = StoredConversation(
            name, replace(node, versions={version: node.versions[version] for version in complete}), versions
        )
        if complete == trees and not merge:
            draft.set_conversation(stored)
        else:
            draft.merge_conversation(stored)

    def _chunks(self, versions: list[ObjectId]) -> list[ChunkRef] | None:
        """Returns the chunks that the versions' manifests list, or None if that cannot be known."""
        chunks: list[ChunkRef] = []
        for version in versions:
            manifest = self._tree(version).get(layout.MANIFEST_FILE)
            if manifest is None or not self._is_complete(manifest):
                return None
            chunks += self._objects.node(manifest, Manifest).files().values()
        return chunks or None

    def _metadata(self, draft: Draft, name: str, blob: ObjectId | None) -> Conversation | None:
        """Returns a conversation's metadata or, if that is unreadable, an earlier snapshot's."""
        if blob and self._is_complete(blob):
            return self._objects.node(blob, Conversation)
        known = draft.base.conversation(name)
        return known.node if known else None

    def _take_observation(self, draft: Draft, name: str, blob: ObjectId, artifacts: ObjectId | None) -> None:
        """Puts an observation and its artifact into the draft, or notes it as lost."""
        if self._is_complete(blob):
            observation = self._objects.node(blob, Observation)
            for digit in layout.fan_path(observation.artifact):
                artifacts = self._tree(artifacts).get(f"{digit}/")
            output = find_content(self._tree(artifacts), observation.artifact)
            output = output or self._blobs.get(observation.artifact)
            if output and self._is_complete(output):
                draft.set_artifact(observation.artifact, output)
                draft.set_observation(observation)
                return
        self.gaps.observations.add(name)

    @cached_property
    def _blobs(self) -> dict[str, ObjectId]:
        """Every blob and folder of parts by its BLAKE3, to find an artifact whose listing is gone."""
        blobs = {}
        for name in self._objects.names():
            with suppress(StoreDamaged):
                if not self._objects.is_tree(name) or all(map(str.isdigit, self._objects.tree(name))):
                    blobs[content_id(read_content(self._objects, name))] = name
        return blobs

    def _new_items(
        self, folder: ObjectId | None, earlier: ObjectId | None, depth: int = 0
    ) -> Iterator[tuple[str, ObjectId]]:
        """Yields the readable items of a fanned-out directory that `earlier` lacks."""
        before = self._tree(earlier)
        for entry, child in self._listing(folder).items():
            if entry == layout.SUMS or before.get(entry) == child:
                continue
            if depth < layout.FAN_DEPTH:
                yield from self._new_items(child, before.get(entry), depth + 1)
            else:
                yield entry.rstrip("/"), child

    def _listing(self, name: ObjectId | None) -> Tree:
        """Returns a tree's entries, and notes the tree as a gap if it cannot be read."""
        entries = self._tree(name)
        if name and not entries:
            self.gaps.listings.add(name)
        return entries

    def _tree(self, name: ObjectId | None) -> Tree:
        """Returns a tree's entries, or none if it cannot be read."""
        with suppress(StoreDamaged):
            return self._objects.tree(name)
        return {}
