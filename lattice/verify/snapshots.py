"""Checks whole snapshots, for `verify` and for what a pull has fetched."""

from lattice.git.entries import BLOB, COMMIT
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.git.trees import Tree
from lattice.store.contents import Contents
from lattice.store.snapshots import Commit, read_commit
from lattice.verify.fanout_trees import ITEM_NAMES, FanoutTreeChecker
from lattice.verify.objects import ObjectChecker, require
from lattice.verify.problems import Problem
from objects_format import layout
from objects_format.derived import Summary

_TOP_ENTRY = "|".join([layout.FORMAT, *(f"{name}/" for name in (*ITEM_NAMES, layout.SUMMARY))])
_SUMMARY_ENTRY = r"(?:dated|undated|[0-7])/|node\.json|deriver|[0-9a-f]{24}\.json"


class SnapshotChecker:
    """Checks snapshots and gathers `problems`. It raises nothing but `StoreTooNew`.

    A snapshot is checked where it differs from its parents, so the cost follows the change. To trust
    a snapshot, check it and each of its ancestors that was not trusted before, in any order.
    """

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._checker = ObjectChecker(objects)

    @property
    def problems(self) -> list[Problem]:
        return list(self._checker.problems.values())

    def check_snapshot(self, commit: Commit) -> None:
        """Checks a commit, its tree where it differs from its parents', and its BLAKE3 root."""
        checker = self._checker
        snapshot = commit.snapshot
        with checker.recording_faults(f"snapshot {snapshot.id[:12]}", commit.name):
            checker.read(COMMIT, commit.name)
            checker.read(BLOB, self._objects.entry(snapshot.tree, layout.FORMAT))
            contents = Contents(self._objects, snapshot.tree)
            top = checker.tree(snapshot.tree, _TOP_ENTRY)
            parents = [self._parent_tree(parent) for parent in snapshot.parents]
            for directory in ITEM_NAMES:
                if folder := top.get(f"{directory}/"):
                    bases = [parent.get(f"{directory}/") for parent in parents]
                    FanoutTreeChecker(checker, contents, directory).check(folder, bases)
            if contents.summary:
                bases = [parent.get(f"{layout.SUMMARY}/") for parent in parents]
                self._check_summary(contents.summary, bases)
            root = contents.root_digest()
            require(root == snapshot.root, commit.name, "its BLAKE3 root is not that of its content")

    def _parent_tree(self, parent: ObjectId) -> Tree:
        with self._checker.recording_faults("a parent snapshot", parent):
            return self._checker.tree_or_empty(read_commit(self._objects, parent).snapshot.tree)
        return {}

    def _check_summary(self, folder: ObjectId, bases: list[ObjectId | None], depth: int = 0) -> None:
        """Checks the shape of a summary node and of its children, and that their new files can be decoded."""
        if folder in bases:
            return
        checker = self._checker
        with checker.recording_faults("the summary tree", folder):
            tree = checker.tree(folder, _SUMMARY_ENTRY)
            is_node = depth <= layout.SLOT_DIGITS + 1 and layout.NODE_FILE in tree
            require(is_node, folder, "it is not a summary node")
            before = [checker.tree_or_empty(base) for base in bases]
            for entry, child in tree.items():
                child_bases = [base.get(entry) for base in before]
                if entry.endswith("/"):
                    self._check_summary(child, child_bases, depth + 1)
                elif entry == layout.DERIVER_FILE:
                    checker.read(BLOB, child)
                elif child not in child_bases:
                    checker.node(child, Summary)
