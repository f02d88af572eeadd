"""Tells refs that were lost or wound back from refs that have moved on since their second record."""

from collections.abc import Mapping
from typing import TypeVar

from lattice.errors import StoreDamaged
from lattice.git.objects import Objects
from lattice.git.refs import MAIN, REMOVALS, TAGS, ObjectId
from lattice.store.ledgers import commit_tree, read_ledger
from lattice.store.snapshots import read_commit, walk
from lattice.store.strays import commits_on_disk
from objects_format.ledgers import GrowOnlySet, Removals, Tags

L = TypeVar("L", bound=GrowOnlySet)
RefValues = Mapping[str, ObjectId]


def lost_since_copy(objects: Objects, current: RefValues, copy: RefValues) -> set[str]:
    """The refs that no longer lead to all that their second record does."""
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
    if ref not in current:
        return False
    objects.read(current[ref])  # A ref from before a removal names a commit that has been swept.
    if copy[ref] not in objects:  # Release 1.0.0 has swept it.
        return True
    if ref == MAIN:
        recorded = read_commit(objects, copy[MAIN]).snapshot.id
        return any(commit.snapshot.id == recorded for commit in walk(objects, current[MAIN])) or (
            recorded in _ledger(objects, current.get(REMOVALS), Removals).expired_snapshots
        )
    if ref == REMOVALS:
        return not _ledger(objects, copy[ref], Removals).difference(_ledger(objects, current[ref], Removals))
    may_be_renamed = current.get(REMOVALS) != copy.get(REMOVALS)  # `redact` also cleans the names of tags.
    return may_be_renamed or not _ledger(objects, copy[ref], Tags).difference(
        _ledger(objects, current[ref], Tags)
    )


def lost_without_copy(objects: Objects, current: RefValues) -> set[str]:
    """For a store with no second record, where only the commits on the disk can show a loss."""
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


def _ledger(objects: Objects, commit: ObjectId | None, kind: type[L]) -> L:
    return read_ledger(objects, commit_tree(objects, commit), kind) if commit else kind()
