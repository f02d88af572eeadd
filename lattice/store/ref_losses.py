"""Looks at the commits to tell a ref that was lost or wound back from a ref that has simply advanced."""

from collections.abc import Mapping
from typing import TypeVar

from lattice.errors import StoreDamaged
from lattice.git.objects import Objects
from lattice.git.refs import MAIN, REMOVALS, TAGS, ObjectId
from lattice.store.grow_only_sets import commit_tree, read_set
from lattice.store.snapshots import read_commit, walk
from lattice.store.strays import commits_on_disk
from objects_format.grow_only_sets import GrowOnlySet, Removals, Tags

L = TypeVar("L", bound=GrowOnlySet)
RefValues = Mapping[str, ObjectId]


def lost_since_copy(objects: Objects, current: RefValues, copy: RefValues) -> set[str]:
    """Returns the refs that no longer lead to everything that their copy leads to."""
    objects.refresh()
    lost = set()
    for ref, recorded in copy.items():
        try:
            if current.get(ref) != recorded and not _has_moved_on(objects, ref, current, copy):
                lost.add(ref)
        except StoreDamaged:
            lost.add(ref)
    return lost


def _has_moved_on(objects: Objects, ref: str, current: RefValues, copy: RefValues) -> bool:
    """Returns whether a ref differs from its copy only because it has advanced."""
    if ref not in current:
        return False
    objects.read(current[ref])  # Raises for a ref from before a removal, whose commit has been swept.
    if copy[ref] not in objects:  # Release 1.0.0, which keeps no copy, has swept it.
        return True
    if ref == MAIN:
        recorded = read_commit(objects, copy[MAIN]).snapshot.id
        if any(commit.snapshot.id == recorded for commit in walk(objects, current[MAIN])):
            return True
        return recorded in _read_set(objects, current.get(REMOVALS), Removals).expired_snapshots
    if ref == REMOVALS:
        return _has_every_entry(objects, current[ref], copy[ref], Removals)
    may_be_renamed = current.get(REMOVALS) != copy.get(REMOVALS)  # `redact` also cleans the names of tags.
    return may_be_renamed or _has_every_entry(objects, current[ref], copy[ref], Tags)


def _has_every_entry(objects: Objects, new: ObjectId, old: ObjectId, kind: type[GrowOnlySet]) -> bool:
    missing = _read_set(objects, old, kind).difference(_read_set(objects, new, kind))
    return not missing


def lost_without_copy(objects: Objects, current: RefValues) -> set[str]:
    """Returns the lost refs of a store without `refs.copy`, judging by the commits on disk."""
    disk = commits_on_disk(objects)
    lost = {ref for ref, name in current.items() if name not in objects}
    removals = disk.removals.get(current.get(REMOVALS, b""), Removals())
    if any(found.difference(removals) for found in disk.removals.values()):
        lost.add(REMOVALS)
    tags = disk.tags.get(current.get(TAGS, b""), Tags())
    if any(found.difference(tags) for found in disk.tags.values()):
        lost.add(TAGS)
    # A stray that branches off earlier is what a killed `add` left, before later ones went on.
    head = current.get(MAIN)
    strays = disk.stray_tips([head], removals)
    if strays and (head is None or head in disk.history(stray.name for stray in strays)):
        lost.add(MAIN)
    return lost


def _read_set(objects: Objects, commit: ObjectId | None, kind: type[L]) -> L:
    return read_set(objects, commit_tree(objects, commit), kind) if commit else kind()
