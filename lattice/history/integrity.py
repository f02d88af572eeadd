"""Checks that snapshots are what their names say: git's hashes, the layout, and every BLAKE3 digest."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from lattice.errors import StoreDamaged
from lattice.history.problems import RESTORE, Problem
from lattice.store.contents import Contents, read_conversation
from lattice.store.objects import Objects, Tree, encode_tree
from lattice.store.packs import BLOB, COMMIT, TREE
from lattice.store.refs import ObjectId
from lattice.store.snapshots import Commit, read_commit
from lattice.store.versions import Version
from objects_format import codec, layout
from objects_format.content import ChunkRef, Conversation, Manifest, Observation
from objects_format.derived import ChunkIndex, Outline, Summary
from objects_format.errors import FormatError
from objects_format.framing import ENCODINGS, Span
from objects_format.ids import content_id

T = TypeVar("T")

_ID = "[0-9a-f]{64}"
_TOP = "|".join([layout.FORMAT, *(f"{name}/" for name in (*layout.CONTENT, layout.INDEX, layout.SUMMARY))])
_ITEMS = {
    layout.CONVERSATIONS: f"{_ID}/",
    layout.ARTIFACTS: _ID,
    layout.OBSERVATIONS: "obs_[0-9a-f]{24}",
    layout.INDEX: f"{_ID}/",
}
_SUMMARY_ENTRY = r"(?:dated|undated|[0-7])/|node\.json|deriver|[0-9a-f]{24}\.json"


class _Fault(Exception):
    def __init__(self, kind: str, name: ObjectId, detail: str) -> None:
        self.kind, self.name, self.detail = kind, name, detail


def _require(condition: object, name: ObjectId, detail: str) -> None:
    if not condition:
        raise _Fault("invalid", name, detail)


class Checker:
    """Gathers `problems`, and raises only `StoreTooNew`.

    A snapshot is checked where it differs from its parents, so the cost follows the change. To trust
    a snapshot, check it and each of its ancestors that was not trusted before, in any order.
    """

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._found: dict[ObjectId, Problem] = {}

    @property
    def problems(self) -> list[Problem]:
        return list(self._found.values())

    def check_snapshot(self, commit: Commit) -> None:
        snapshot, place = commit.snapshot, f"snapshot {commit.snapshot.id[:12]}"
        with self._noting(place, commit.name):
            self._read(COMMIT, commit.name)
            self._read(BLOB, self._objects.entry(snapshot.tree, layout.FORMAT))
            contents = Contents(self._objects, snapshot.tree)
            top = self._tree(snapshot.tree, _TOP)
            bases = [self._parent_tree(parent) for parent in snapshot.parents]
            for shelf in _ITEMS:
                if f"{shelf}/" in top:
                    self._shelf(
                        contents, shelf, "", top[f"{shelf}/"], [base.get(f"{shelf}/") for base in bases]
                    )
            if contents.summary:
                self._summary(contents.summary, [base.get(f"{layout.SUMMARY}/") for base in bases], 0)
            _require(
                contents.root_digest() == snapshot.root,
                commit.name,
                "its BLAKE3 root is not that of its content",
            )

    @contextmanager
    def _noting(self, place: str, name: ObjectId, conversation: str | None = None) -> Iterator[None]:
        """Turns a fault inside into a problem, so that checking goes on with the next thing."""
        try:
            yield
        except (_Fault, StoreDamaged) as error:
            fault = error if isinstance(error, _Fault) else self._fault_behind(error, name)
            problem = Problem(
                fault.kind, fault.name.decode(), RESTORE, f"{place}: {fault.detail}", conversation
            )
            self._found.setdefault(fault.name, problem)

    def _fault_behind(self, error: StoreDamaged, otherwise: ObjectId) -> _Fault:
        if error.object is None:
            return _Fault("invalid", otherwise, error.message)
        kind = "damaged" if error.object in self._objects else "missing"
        return _Fault(kind, error.object, f"the object is {kind}")

    def _read(self, kind: int, name: ObjectId) -> bytes:
        found, data = self._objects.read(name, check=True)
        _require(found == kind, name, "it is the wrong type of object")
        return data

    def _node(self, name: ObjectId, kind: type[T], digest: str | None = None) -> T:
        data = self._read(BLOB, name)
        _require(digest in (None, content_id(data)), name, "its BLAKE3 digest is not the one listed")
        try:
            return codec.decode(data, kind)
        except FormatError as error:
            raise _Fault("invalid", name, f"it is {error}") from error

    def _tree(self, name: ObjectId, entries: str) -> Tree:
        """Encoding it again shows up odd modes, a wrong order and repeated names."""
        data, tree = self._read(TREE, name), self._objects.tree(name)
        odd = [entry for entry in tree if not re.fullmatch(entries, entry)]
        _require(not odd, name, f"it has an entry that does not belong: {odd[:1]}")
        _require(tree and encode_tree(tree) == data, name, "it is not a plain tree of files and folders")
        return tree

    def _base_tree(self, name: ObjectId | None) -> Tree:
        """What is wrong with a parent is found when that is checked."""
        with suppress(StoreDamaged):
            return self._objects.tree(name)
        return {}

    def _parent_tree(self, parent: ObjectId) -> Tree:
        with self._noting("a parent snapshot", parent):
            return self._base_tree(read_commit(self._objects, parent).snapshot.tree)
        return {}

    def _shelf(
        self, contents: Contents, shelf: str, path: str, name: ObjectId, bases: list[ObjectId | None]
    ) -> None:
        if name in bases:
            return
        with self._noting(f"{shelf}/{'/'.join(path)}", name):
            is_leaf, summed = len(path) == layout.FAN_DEPTH, shelf != layout.INDEX
            tree = dict(
                self._tree(name, (_ITEMS[shelf] if is_leaf else "[0-9a-f]/") + f"|{layout.SUMS}" * summed)
            )
            before = [self._base_tree(base) for base in bases]
            sums = self._sums(name) if summed else {}
            tree.pop(layout.SUMS, None)
            _require(
                not summed or sums.keys() == {entry.rstrip("/") for entry in tree},
                name,
                "its listing is wrong",
            )
            known = [self._base_sums(base) for base in before]
            for entry, child in tree.items():
                item, olds = entry.rstrip("/"), [base.get(entry) for base in before]
                if any(
                    old == child and listed.get(item) == sums.get(item)
                    for old, listed in zip(olds, known, strict=True)
                ):
                    continue
                if is_leaf:
                    _require(layout.fan_path(item) == path, name, f"{item} is in the wrong folder")
                    self._item(contents, shelf, item, child, sums.get(item), olds)
                else:
                    self._shelf(contents, shelf, path + item, child, olds)
                    self._check_listed(child, sums.get(item), f"{shelf}/{'/'.join(path + item)}")

    def _sums(self, tree: ObjectId) -> dict[str, str]:
        return layout.decode_sums(self._read(BLOB, self._objects.entry(tree, layout.SUMS)))

    def _base_sums(self, tree: Tree) -> dict[str, str]:
        with suppress(StoreDamaged, KeyError):
            return layout.decode_sums(self._objects.blob(tree[layout.SUMS]))
        return {}

    def _check_listed(self, tree: ObjectId, digest: str | None, place: str) -> None:
        with self._noting(place, tree):
            listing = self._objects.blob(self._objects.entry(tree, layout.SUMS)) if digest else b""
            _require(digest in (None, content_id(listing)), tree, "its BLAKE3 digest is not the one listed")

    def _item(
        self,
        contents: Contents,
        shelf: str,
        item: str,
        name: ObjectId,
        digest: str | None,
        olds: list[ObjectId | None],
    ) -> None:
        conversation = item if shelf in (layout.CONVERSATIONS, layout.INDEX) else None
        place = (
            f"the index of conversation {item[:12]}"
            if shelf == layout.INDEX
            else f"{shelf[:-1]} {item[:12] if conversation else item}"
        )
        with self._noting(place, name, conversation):
            if shelf == layout.ARTIFACTS:
                _require(
                    content_id(self._read(BLOB, name)) == item == digest, name, "it does not hash to its name"
                )
            elif shelf == layout.OBSERVATIONS:
                observation = self._node(name, Observation, digest)
                _require(
                    observation.id == item and 0 <= observation.time <= layout.LAST_TIME,
                    name,
                    "its id or time is wrong",
                )
                _require(
                    contents.artifacts.get(observation.artifact), name, "its artifact is not in the snapshot"
                )
            elif shelf == layout.CONVERSATIONS:
                self._conversation(contents, item, name, digest, olds)
            else:
                _require(contents.conversations.get(item), name, "it has no conversation")
                self._index(item, name, olds)

    def _conversation(
        self, contents: Contents, item: str, name: ObjectId, digest: str | None, olds: list[ObjectId | None]
    ) -> None:
        tree = self._tree(name, rf"{_ID}/|conversation\.json")
        node = self._node(self._objects.entry(name, layout.CONVERSATION_FILE), Conversation, digest)
        _require(
            node.versions and len(node.versions) == len(tree) - 1, name, "its versions are not those listed"
        )
        _require(all(facts.seen for facts in node.versions.values()), name, "a version was seen nowhere")
        _require(re.fullmatch("[a-z][a-z0-9-]*", node.agent), name, "its agent's name is not valid")
        known: set[tuple[ChunkRef, tuple[ObjectId, ObjectId | None]]] = set()
        with suppress(StoreDamaged):
            for old in (read_conversation(self._objects, item, old, None) for old in olds if old):
                known |= {
                    (ref, v.chunk_objects(n)) for v in old.versions.values() for n, ref in v.files.items()
                }
        for version in read_conversation(
            self._objects, item, name, contents.index.get(item)
        ).versions.values():
            self._version(item, version, known)

    def _version(
        self,
        conversation: str,
        version: Version,
        known: set[tuple[ChunkRef, tuple[ObjectId, ObjectId | None]]],
    ) -> None:
        tree = self._tree(version.tree, r"(?:side-)?[0-9]{6}(?:\.spans)?|manifest\.json")
        manifest = self._node(self._objects.entry(version.tree, layout.MANIFEST_FILE), Manifest, version.id)
        spans = {name + layout.SPANS_SUFFIX for name, ref in version.files.items() if ref.spans}
        _require(
            tree.keys() == {*version.files, *spans, layout.MANIFEST_FILE},
            version.tree,
            "its chunks are not those listed",
        )
        _require(manifest.encoding in ENCODINGS, version.tree, "its encoding is unknown")
        indexed = {f"{name}.json" for name in version.files} | {layout.OUTLINE_FILE}
        _require(
            self._objects.tree(version.index).keys() == indexed, version.tree, "its index is not complete"
        )
        for name, ref in version.files.items():
            blobs = version.chunk_objects(name)
            if (ref, blobs) not in known:
                with self._noting(f"conversation {conversation[:12]}, chunk {name}", blobs[0], conversation):
                    self._chunk(ref, *blobs)

    def _chunk(self, ref: ChunkRef, blob: ObjectId, spans: ObjectId | None) -> None:
        data = self._read(BLOB, blob)
        _require((content_id(data), len(data)) == (ref.id, ref.size), blob, "it does not match its manifest")
        if spans:
            edges = [
                0,
                *(edge for s in self._node(spans, list[Span], ref.spans) for edge in (s.start, s.end)),
                len(data),
            ]
            _require(edges == sorted(edges), spans, "its records overlap or overrun their chunk")

    def _index(self, conversation: str, name: ObjectId, olds: list[ObjectId | None]) -> None:
        known = {
            e for old in olds for tree in self._base_tree(old).values() for e in self._base_tree(tree).items()
        }
        for version in self._tree(name, f"{_ID}/").values():
            for entry, blob in self._tree(version, r"(?:(?:side-)?[0-9]{6}|outline)\.json").items():
                if (entry, blob) not in known:
                    with self._noting(f"the index of conversation {conversation[:12]}", blob, conversation):
                        self._node(blob, Outline if entry == layout.OUTLINE_FILE else ChunkIndex)

    def _summary(self, name: ObjectId, bases: list[ObjectId | None], depth: int) -> None:
        if name in bases:
            return
        with self._noting("the summary tree", name):
            tree, before = self._tree(name, _SUMMARY_ENTRY), [self._base_tree(base) for base in bases]
            _require(
                depth <= layout.SLOT_DIGITS + 1 and layout.NODE_FILE in tree, name, "it is not a summary node"
            )
            for entry, child in tree.items():
                olds = [base.get(entry) for base in before]
                if entry.endswith("/"):
                    self._summary(child, olds, depth + 1)
                elif entry == layout.DERIVER_FILE:
                    self._read(BLOB, child)
                elif child not in olds:
                    self._node(child, Summary)
