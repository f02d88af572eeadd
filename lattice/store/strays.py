"""Strays: snapshots, removal lists and tags that are on the disk, though no ref leads to them.

A kill leaves them, and so does damage to the refs. They may be the only copy of something.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import reduce

from msgspec import Struct

from lattice.errors import StoreDamaged
from lattice.git.entries import COMMIT
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.store.grow_only_sets import commit_tree, encode_set_commit, read_set
from lattice.store.snapshots import Commit, read_commit
from objects_format.grow_only_sets import Removals, Tags


class CommitsOnDisk(Struct):
    """Every readable commit that lattice wrote, by git id."""

    snapshots: dict[ObjectId, Commit] = {}
    removals: dict[ObjectId, Removals] = {}
    tags: dict[ObjectId, Tags] = {}

    def history(self, tips: Iterable[ObjectId | None]) -> dict[ObjectId, Commit]:
        """Returns the snapshots behind `tips`, as far as they can be read."""
        found: dict[ObjectId, Commit] = {}
        waiting = list(tips)
        while waiting:
            name = waiting.pop()
            if name in self.snapshots and name not in found:
                found[name] = self.snapshots[name]
                waiting += found[name].snapshot.parents
        return found

    def stray_tips(self, tips: Iterable[ObjectId | None], removals: Removals) -> list[Commit]:
        """Returns the tips, newest first, of the snapshots that are neither behind `tips` nor expired.

        Snapshot ids are compared, since a removal gives each snapshot a new git id.
        """
        in_history = {commit.snapshot.id for commit in self.history(tips).values()}
        accounted = in_history | removals.expired_snapshots
        strays = [commit for commit in self.snapshots.values() if commit.snapshot.id not in accounted]
        behind = self.history(parent for commit in strays for parent in commit.snapshot.parents)
        ends = [commit for commit in strays if commit.name not in behind]
        return sorted(ends, key=lambda commit: (commit.snapshot.time, commit.name), reverse=True)

    def ahead_of(self, tips: Collection[ObjectId]) -> list[ObjectId]:
        """Returns the commits that have a snapshot, a removal or a tag which none of `tips` leads to."""
        removals = reduce(Removals.union, (self.removals.get(tip, Removals()) for tip in tips), Removals())
        tags = reduce(Tags.union, (self.tags.get(tip, Tags()) for tip in tips), Tags())
        return [
            *(commit.name for commit in self.stray_tips(tips, removals)),
            *(name for name, found in self.removals.items() if found.difference(removals)),
            *(name for name, found in self.tags.items() if found.difference(tags)),
        ]


def commits_on_disk(objects: Objects) -> CommitsOnDisk:
    """Finds every commit in the store.

    It reads a byte of every object, so it is not for everyday commands.
    """
    objects.refresh()
    found = CommitsOnDisk()
    candidates = {name for pack in objects.packs for name in pack.possible_commits()}
    for name in sorted(candidates.union(objects.loose())):
        with suppress(StoreDamaged):
            kind, data = objects.read(name, check=True)
            if kind != COMMIT:
                continue
            tree = commit_tree(objects, name)
            if data == encode_set_commit(Removals, tree):
                found.removals[name] = read_set(objects, tree, Removals)
            elif data == encode_set_commit(Tags, tree):
                found.tags[name] = read_set(objects, tree, Tags)
            else:
                found.snapshots[name] = read_commit(objects, name)
    return found
