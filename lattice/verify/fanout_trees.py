"""Checks one of a snapshot's fanned-out directories, from its top down to each item."""

from contextlib import suppress

from lattice.errors import StoreDamaged
from lattice.git.objects import Tree
from lattice.git.packs import BLOB
from lattice.git.refs import ObjectId
from lattice.store.contents import Contents
from lattice.verify.conversations import check_conversation, check_index
from lattice.verify.objects import ObjectChecker, require, require_digest
from objects_format import layout
from objects_format.content import Observation
from objects_format.ids import CONTENT_ID, OBSERVATION_ID, content_id

ITEM_NAMES = {
    layout.CONVERSATIONS: f"{CONTENT_ID.pattern}/",
    layout.ARTIFACTS: CONTENT_ID.pattern,
    layout.OBSERVATIONS: OBSERVATION_ID.pattern,
    layout.INDEX: f"{CONTENT_ID.pattern}/",
}


class FanoutTreeChecker:
    """Throughout, `bases` are what the parent snapshots have in the same place."""

    def __init__(self, examiner: ObjectChecker, contents: Contents, shelf: str) -> None:
        self._examiner = examiner
        self._objects = examiner.objects
        self._contents = contents
        self._shelf = shelf
        self._is_summed = shelf != layout.INDEX

    def check(self, folder: ObjectId, bases: list[ObjectId | None], digits: str = "") -> None:
        """`digits` lead from the top of the shelf to `folder`."""
        if folder in bases:
            return
        with self._examiner.noting(self._place(digits), folder):
            is_leaf = len(digits) == layout.FAN_DEPTH
            entries, sums = self._listing(folder, ITEM_NAMES[self._shelf] if is_leaf else "[0-9a-f]/")
            before = [(tree, self._base_sums(tree)) for tree in map(self._examiner.base_tree, bases)]
            for entry, child in entries.items():
                name = entry.rstrip("/")
                digest = sums.get(name)
                if any((tree.get(entry), listed.get(name)) == (child, digest) for tree, listed in before):
                    continue
                child_bases = [tree.get(entry) for tree, _ in before]
                if is_leaf:
                    require(layout.fan_path(name) == digits, folder, f"{name} is in the wrong folder")
                    self._check_item(name, child, digest, child_bases)
                else:
                    self.check(child, child_bases, digits + name)
                    self._check_listed(child, digest, digits + name)

    def _place(self, digits: str) -> str:
        return f"{self._shelf}/{'/'.join(digits)}"

    def _listing(self, folder: ObjectId, pattern: str) -> tuple[Tree, dict[str, str]]:
        """A folder's entries, and the digest that it lists for each."""
        if not self._is_summed:
            return self._examiner.tree(folder, pattern), {}
        entries = dict(self._examiner.tree(folder, f"{pattern}|{layout.SUMS}"))
        sums = layout.decode_sums(self._examiner.read(BLOB, self._objects.entry(folder, layout.SUMS)))
        del entries[layout.SUMS]
        require(sums.keys() == {entry.rstrip("/") for entry in entries}, folder, "its listing is wrong")
        return entries, sums

    def _base_sums(self, tree: Tree) -> dict[str, str]:
        with suppress(StoreDamaged, KeyError):
            return layout.decode_sums(self._objects.blob(tree[layout.SUMS]))
        return {}

    def _check_listed(self, folder: ObjectId, digest: str | None, digits: str) -> None:
        if digest is not None:
            with self._examiner.noting(self._place(digits), folder):
                require_digest(self._objects.blob(self._objects.entry(folder, layout.SUMS)), digest, folder)

    def _check_item(
        self, item_id: str, item: ObjectId, digest: str | None, bases: list[ObjectId | None]
    ) -> None:
        examiner, contents = self._examiner, self._contents
        if self._shelf == layout.ARTIFACTS:
            with examiner.noting(f"artifact {item_id}", item):
                found = content_id(examiner.read(BLOB, item))
                require(found == item_id == digest, item, "it does not hash to its name")
        elif self._shelf == layout.OBSERVATIONS:
            with examiner.noting(f"observation {item_id}", item):
                self._check_observation(item_id, item, digest)
        elif self._shelf == layout.CONVERSATIONS:
            with examiner.noting(f"conversation {item_id[:12]}", item, item_id):
                check_conversation(examiner, contents, item_id, item, digest, bases)
        else:
            with examiner.noting(f"the index of conversation {item_id[:12]}", item, item_id):
                require(contents.conversations.get(item_id), item, "it has no conversation")
                check_index(examiner, item_id, item, bases)

    def _check_observation(self, observation_id: str, blob: ObjectId, digest: str | None) -> None:
        observation = self._examiner.node(blob, Observation, digest)
        is_in_range = 0 <= observation.time <= layout.LAST_TIME
        require(observation.id == observation_id and is_in_range, blob, "its id or time is wrong")
        artifact = self._contents.artifacts.get(observation.artifact)
        require(artifact, blob, "its artifact is not in the snapshot")
