"""Takes back the snapshots, removal lists and tags that are on disk although no ref leads to them.

A kill or a damaged ref leaves such commits, and they may be the only copy of something. Merging them first
means that a sweep deletes only what the removal list accounts for.
"""

from functools import reduce

from lattice.errors import StoreDamaged
from lattice.git.pack_mending import index_again, unindexed_packs
from lattice.git.refs import MAIN, REPAIR, ObjectId
from lattice.removal.history_redactor import HistoryRedactor
from lattice.removal.publishing import RefState, local_state, read_sweep_marker
from lattice.removal.reachability import reachable, require_sound
from lattice.removal.reconcile import reconcile
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit
from lattice.store.strays import CommitsOnDisk, commits_on_disk
from objects_format.grow_only_sets import Removals, Tags


def recover_unreachable(repository: Repository) -> bool:
    """Merges every unreachable commit into the store, and returns whether the refs have moved.

    The caller holds the writer's lock. Raises if an unreachable snapshot is damaged.
    """
    objects = repository.objects
    before = repository.refs.own()
    index_again(objects, unindexed_packs(objects))
    if damaged := unindexed_packs(objects):
        raise StoreDamaged(f"The pack {damaged[0]} is damaged, and has no index.", REPAIR)
    disk = commits_on_disk(objects)
    recover_removals_and_tags(repository, disk)
    for tip in unreachable_tips(repository, disk):
        require_sound(repository, reachable(repository, [tip.name]))
        recover_history(repository, tip.name)
    return repository.refs.own() != before


def unreachable_tips(repository: Repository, disk: CommitsOnDisk) -> list[Commit]:
    """Returns the newest snapshot of each unreachable history, except what a killed removal had prepared."""
    proposed = read_sweep_marker(repository).proposed
    tips = [repository.refs.get(MAIN), *repository.refs.others().values(), *proposed]
    lists = [
        disk.removals[name] for name in (*repository.refs.own().values(), *proposed) if name in disk.removals
    ]
    return disk.stray_tips(tips, reduce(Removals.union, lists, Removals()))


def recover_removals_and_tags(repository: Repository, disk: CommitsOnDisk) -> None:
    """Merges the unreachable removal lists and tags into the store's own."""
    ours = local_state(repository)
    proposed = read_sweep_marker(repository).proposed
    lists = [found for name, found in disk.removals.items() if name not in proposed]
    removals = reduce(Removals.union, lists, ours.removals)
    tag_sets = [found for name, found in disk.tags.items() if name not in proposed]
    tags = reduce(Tags.union, tag_sets, ours.tags)
    if tags != ours.tags:
        tags = HistoryRedactor(removals).tags(tags)  # An earlier list of tags may name a redacted secret.
    if removals != ours.removals or tags.difference(ours.tags):
        _merge(repository, RefState(None, removals, tags))


def recover_history(repository: Repository, tip: ObjectId) -> None:
    """Merges the history behind `tip` as `pull` merges a stale machine's, so nothing removed comes back."""
    _merge(repository, RefState(tip, Removals(), Tags()))


def _merge(repository: Repository, unreachable: RefState) -> None:
    with repository.objects.writing() as pack:
        reconcile(repository, pack, unreachable, prune=True, message="Recover snapshots that no ref led to")
