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
from lattice.commit.merge import joined
from lattice.errors import StoreDamaged
from lattice.git.links import links
from lattice.git.objects import Objects, Tree
from lattice.git.refs import ObjectId
from lattice.history.ancestry import parents_first
from lattice.store.contents import Contents, StoredConversation
from lattice.store.snapshots import Commit, new_commit, write_commit
from lattice.store.versions import Version
from lattice.system import clock
from objects_format import layout
from objects_format.content import Conversation, Manifest, Observation, Source
from objects_format.ids import CONTENT_ID, OBSERVATION_ID, content_id


class Wholeness:
    """Tells whether an object can be read with all that lies below it. It reads each object once."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._whole: set[ObjectId] = set()
        self._broken: set[ObjectId] = set()

    def is_whole(self, name: ObjectId) -> bool:
        """For a blob, a tree or a commit without parents: a history would recurse too deeply."""
        if name not in self._whole and name not in self._broken:
            try:
                children = links(*self._objects.read(name, check=True))
                is_whole = False not in [self.is_whole(child) for child, _ in children]
            except StoreDamaged:
                is_whole = False
            (self._whole if is_whole else self._broken).add(name)
        return name in self._whole

    def unseen(self) -> list[ObjectId]:
        """The objects on the disk that lie below nothing that was asked about."""
        return sorted(self._objects.names() - self._whole - self._broken)


class Gaps(Struct):
    """What could not be read. `conversations` gives the ids of the damaged versions, where known."""

    conversations: dict[str, set[str]] = {}
    records: dict[str, int] = {}
    """How many records each damaged conversation had, where known."""
    observations: set[str] = set()
    sources: set[Source] = set()
    commits: set[ObjectId] = set()
    listings: set[ObjectId] = set()
    """Trees that listed conversations or tool results, which therefore cannot be named."""


class Salvage:
    """Use it inside `Objects.writing()`. `snapshots` are all the readable ones."""

    def __init__(self, objects: Objects, snapshots: Mapping[ObjectId, Commit]) -> None:
        self.gaps = Gaps()
        self.rewritten = 0
        self._objects = objects
        self._snapshots = snapshots
        self._wholeness = Wholeness(objects)
        self._is_whole = self._wholeness.is_whole
        self._salvaged: dict[ObjectId, Commit] = {}

    def history(self, tip: ObjectId) -> Commit | None:
        """The tip of a sound history, or None if the tip's own commit is gone."""
        for name in parents_first([tip], self._parents):
            if name not in self._snapshots:
                self.gaps.commits.add(name)
            elif name not in self._salvaged:
                self._salvaged[name] = self._snapshot(self._snapshots[name])
        return self._salvaged.get(tip)

    def orphans(self, head: Commit | None) -> Commit | None:
        """A snapshot after `head` with what only a lost commit or listing led to. Call `history` first."""
        draft = Draft(Contents(self._objects, head.snapshot.tree if head else None))
        for name in self._wholeness.unseen():
            entries = self._tree(name)
            # Of the trees that list ids, only those of conversations and observations have digests too.
            for entry, child in entries.items() if layout.SUMS in entries else ():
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

    def _snapshot(self, commit: Commit) -> Commit:
        old = commit.snapshot
        readable = [name for name in old.parents if name in self._salvaged]
        parents = [self._salvaged[name] for name in readable]
        new = replace(old, parents=tuple(parent.name for parent in parents))
        if self._is_whole(old.tree):
            contents = Contents(self._objects, old.tree)
        else:
            trees = (Contents(self._objects, parent.snapshot.tree) for parent in parents)
            base = reduce(joined, trees, Contents(self._objects, None))
            earlier = self._snapshots[readable[0]].snapshot.tree if readable else None
            contents = self._rebuilt(base, old.tree, earlier)
        assert contents.root is not None
        new = replace(new, tree=contents.root, root=contents.root_digest())
        self.rewritten += new != old
        return commit if new == old else write_commit(self._objects, new)

    def _rebuilt(self, base: Contents, tree: ObjectId, earlier: ObjectId | None) -> Contents:
        """`base`, with whatever `tree` adds to `earlier` and can be read. Derived trees are made anew."""
        draft, top, before = Draft(base), self._listing(tree), self._tree(earlier)
        with suppress(StoreDamaged):
            draft.require_format(Contents(self._objects, tree).format)
        shelf = f"{layout.CONVERSATIONS}/"
        for name, folder in self._new_items(top.get(shelf), before.get(shelf)):
            self._take_conversation(draft, name, folder)
        shelf = f"{layout.OBSERVATIONS}/"
        for name, blob in self._new_items(top.get(shelf), before.get(shelf)):
            self._take_observation(draft, name, blob, top.get(f"{layout.ARTIFACTS}/"))
        return draft.finish()

    def _take_conversation(self, draft: Draft, name: str, folder: ObjectId, *, merge: bool = False) -> None:
        entries = self._tree(folder)
        trees = {entry.rstrip("/"): tree for entry, tree in entries.items() if entry.endswith("/")}
        node = self._node(draft, name, entries.get(layout.CONVERSATION_FILE))
        whole = {v: tree for v, tree in trees.items() if node and v in node.versions and self._is_whole(tree)}
        if not whole or whole != trees:
            self.gaps.conversations[name] = trees.keys() - whole.keys()
            self.gaps.records[name] = max(map(self._record_count, trees.values()), default=0)
            self.gaps.sources.update(node.sources if node else ())
        elif not merge:
            self.gaps.conversations.pop(name, None)  # It holds all that an earlier, damaged one did.
        if node is None or not whole:
            return
        known = draft.base.conversation(name)
        donors = list(known.versions.values()) if known else []
        versions = {
            v: index_version(node.agent, Version(self._objects, v, tree, None), donors)
            for v, tree in whole.items()
        }
        stored = StoredConversation(
            name, replace(node, versions={v: node.versions[v] for v in whole}), versions
        )
        if whole == trees and not merge:
            draft.set_conversation(stored)
        else:
            draft.merge_conversation(stored)

    def _record_count(self, version: ObjectId) -> int:
        manifest = self._tree(version).get(layout.MANIFEST_FILE)
        if manifest is None or not self._is_whole(manifest):
            return 0
        records, _ = self._objects.node(manifest, Manifest).extent()
        return records

    def _node(self, draft: Draft, name: str, blob: ObjectId | None) -> Conversation | None:
        """A conversation's metadata or, failing that, what an earlier snapshot has of it."""
        if blob and self._is_whole(blob):
            return self._objects.node(blob, Conversation)
        known = draft.base.conversation(name)
        return known.node if known else None

    def _take_observation(self, draft: Draft, name: str, blob: ObjectId, artifacts: ObjectId | None) -> None:
        if self._is_whole(blob):
            observation = self._objects.node(blob, Observation)
            for digit in layout.fan_path(observation.artifact):
                artifacts = self._tree(artifacts).get(f"{digit}/")
            output = self._tree(artifacts).get(observation.artifact) or self._blobs.get(observation.artifact)
            if output and self._is_whole(output):
                draft.set_artifact(observation.artifact, output)
                draft.set_observation(observation)
                return
        self.gaps.observations.add(name)

    @cached_property
    def _blobs(self) -> dict[str, ObjectId]:
        """Every blob by its BLAKE3, to find an artifact whose listing is gone."""
        blobs = {}
        for name in self._objects.names():
            with suppress(StoreDamaged):
                blobs[content_id(self._objects.blob(name))] = name
        return blobs

    def _new_items(
        self, folder: ObjectId | None, earlier: ObjectId | None, depth: int = 0
    ) -> Iterator[tuple[str, ObjectId]]:
        """The items of a fanned-out directory that `earlier` lacks, passing over what cannot be read."""
        before = self._tree(earlier)
        for entry, child in self._listing(folder).items():
            if entry == layout.SUMS or before.get(entry) == child:
                continue
            if depth < layout.FAN_DEPTH:
                yield from self._new_items(child, before.get(entry), depth + 1)
            else:
                yield entry.rstrip("/"), child

    def _listing(self, name: ObjectId | None) -> Tree:
        entries = self._tree(name)
        if name and not entries:
            self.gaps.listings.add(name)
        return entries

    def _tree(self, name: ObjectId | None) -> Tree:
        with suppress(StoreDamaged):
            return self._objects.tree(name)
        return {}
