"""Checks one of a snapshot's fanned-out directories, from its top down to each item."""

from contextlib import suppress
from typing import NamedTuple

from lattice.errors import StoreDamaged
from lattice.git.entries import BLOB
from lattice.git.refs import ObjectId
from lattice.git.trees import Tree
from lattice.store.contents import Contents
from lattice.store.parts import PARTS_FORMAT
from lattice.verify.conversations import check_conversation, check_index
from lattice.verify.objects import ObjectChecker, require, require_digest
from objects_format import layout
from objects_format.content import Observation
from objects_format.ids import CONTENT_ID, OBSERVATION_ID

ITEM_NAMES = {
    layout.CONVERSATIONS: f"{CONTENT_ID.pattern}/",
    layout.ARTIFACTS: f"{CONTENT_ID.pattern}/?",
    layout.OBSERVATIONS: OBSERVATION_ID.pattern,
    layout.INDEX: f"{CONTENT_ID.pattern}/",
}


class _Listing(NamedTuple):
    """A folder's entries, and the BLAKE3 digest that it lists for each."""

    entries: Tree
    digests: dict[str, str]

    def has(self, entry: str, child: ObjectId, digest: str | None) -> bool:
        return self.entries.get(entry) == child and self.digests.get(entry.rstrip("/")) == digest


class FanoutTreeChecker:
    """Checks one of the directories in `ITEM_NAMES`.

    Throughout, `bases` are what the parent snapshots have in the same place, which is not checked again.
    """

    def __init__(self, checker: ObjectChecker, contents: Contents, directory: str) -> None:
        self._checker = checker
        self._objects = checker.objects
        self._contents = contents
        self._directory = directory
        self._has_digests = directory != layout.INDEX

    def check(self, folder: ObjectId, bases: list[ObjectId | None], digits: str = "") -> None:
        """Checks `folder` and all below it. `digits` are the hex digits that lead to it from the top."""
        if folder in bases:
            return
        with self._checker.recording_faults(self._place(digits), folder):
            is_leaf = len(digits) == layout.FAN_DEPTH
            listing = self._listing(folder, ITEM_NAMES[self._directory] if is_leaf else "[0-9a-f]/")
            before = [self._parent_listing(base) for base in bases]
            for entry, child in listing.entries.items():
                name = entry.rstrip("/")
                digest = listing.digests.get(name)
                if any(parent.has(entry, child, digest) for parent in before):
                    continue
                child_bases = [parent.entries.get(entry) for parent in before]
                if is_leaf:
                    require(layout.fan_path(name) == digits, folder, f"{name} is in the wrong folder")
                    self._check_item(entry, child, digest, child_bases)
                else:
                    self.check(child, child_bases, digits + name)
                    self._check_listed(child, digest, digits + name)

    def _place(self, digits: str) -> str:
        return f"{self._directory}/{'/'.join(digits)}"

    def _listing(self, folder: ObjectId, pattern: str) -> _Listing:
        """Returns a folder's listing, after checking that it has a digest for each entry."""
        if not self._has_digests:
            return _Listing(self._checker.tree(folder, pattern), {})
        entries = dict(self._checker.tree(folder, f"{pattern}|{layout.SUMS}"))
        sums = layout.decode_sums(self._checker.read(BLOB, self._objects.entry(folder, layout.SUMS)))
        del entries[layout.SUMS]
        require(
            sorted(sums) == sorted(entry.rstrip("/") for entry in entries), folder, "its listing is wrong"
        )
        return _Listing(entries, sums)

    def _parent_listing(self, folder: ObjectId | None) -> _Listing:
        """Returns as much of a parent snapshot's folder as can be read."""
        tree = self._checker.tree_or_empty(folder)
        with suppress(StoreDamaged, KeyError):
            return _Listing(tree, layout.decode_sums(self._objects.blob(tree[layout.SUMS])))
        return _Listing(tree, {})

    def _check_listed(self, folder: ObjectId, digest: str | None, digits: str) -> None:
        """Checks that a subfolder's own list of digests hashes to the `digest` listed for it."""
        if digest is not None:
            with self._checker.recording_faults(self._place(digits), folder):
                require_digest(self._objects.blob(self._objects.entry(folder, layout.SUMS)), digest, folder)

    def _check_item(
        self, entry: str, item: ObjectId, digest: str | None, bases: list[ObjectId | None]
    ) -> None:
        """Checks one artifact, observation, conversation or index."""
        checker = self._checker
        contents = self._contents
        item_id = entry.rstrip("/")
        if self._directory == layout.ARTIFACTS:
            with checker.recording_faults(f"artifact {item_id}", item):
                has_parts = entry.endswith("/")
                require(not has_parts or contents.format >= PARTS_FORMAT, item, "its format has no parts")
                found, _ = checker.content(item, has_parts=has_parts)
                require(found == item_id == digest, item, "it does not hash to its name")
        elif self._directory == layout.OBSERVATIONS:
            with checker.recording_faults(f"observation {item_id}", item):
                self._check_observation(item_id, item, digest)
        elif self._directory == layout.CONVERSATIONS:
            with checker.recording_faults(f"conversation {item_id[:12]}", item, item_id):
                check_conversation(checker, contents, item_id, item, digest, bases)
        else:
            with checker.recording_faults(f"the index of conversation {item_id[:12]}", item, item_id):
                require(contents.conversations.get(item_id), item, "it has no conversation")
                check_index(checker, item_id, item, bases)

    def _check_observation(self, observation_id: str, blob: ObjectId, digest: str | None) -> None:
        observation = self._checker.node(blob, Observation, digest)
        is_in_range = 0 <= observation.time <= layout.LAST_TIME
        require(observation.id == observation_id and is_in_range, blob, "its id or time is wrong")
        artifact = self._contents.artifacts.get(observation.artifact)
        require(artifact, blob, "its artifact is not in the snapshot")
