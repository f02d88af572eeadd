"""Mends a damaged store's refs from their second record, and its objects from a remote."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lattice.cache.folder import discard
from lattice.errors import StoreDamaged
from lattice.git.entries import BLOB, COMMIT, encode_entry, object_id
from lattice.git.links import reachable
from lattice.git.pack_mending import index_again, set_aside, unindexed_packs
from lattice.git.pack_writer import PackWriter
from lattice.git.refs import REMOVALS, REPAIR, STORE_REFS, ObjectId
from lattice.store.grow_only_sets import encode_set_commit
from lattice.store.repository import Repository
from lattice.store.strays import commits_on_disk
from lattice.sync.remote.interface import FetchResult, Remote
from lattice.sync.state import remote_tips
from lattice.system.files import move_into
from lattice.text.formatting import plural
from objects_format.grow_only_sets import Removals, Tags


class Refill(NamedTuple):
    """What `refill` did.

    `objects` and `bytes` count what the remote gave, `pack` holds it, and `missing` is what it lacks too.
    """

    objects: int
    bytes: int
    missing: set[ObjectId]
    pack: Path | None


def restore_refs(repository: Repository) -> bool:
    """Restores lost refs from their second record, and returns whether any were lost.

    The second record may be behind, so call `recover_unreachable` afterwards.
    """
    refs = repository.refs
    objects = repository.objects
    broken = refs.broken_loose_files()
    for path in broken:
        move_into(repository.damaged_folder, path)
    lost = repository.lost_refs()
    if not lost and not refs.is_malformed():
        return bool(broken)
    current = refs.own()
    copy = refs.copy() or {}
    # A removal list that neither record names shows a later removal, which deleted the commits they name.
    is_outdated = bool(commits_on_disk(objects).removals.keys() - {current.get(REMOVALS), copy.get(REMOVALS)})
    values = {}
    for ref in STORE_REFS:
        records = (copy, current) if ref in lost else (current,)
        names = [record[ref] for record in records if ref in record]
        present = [name for name in names if name in objects]
        if present:
            values[ref] = present[0]
        elif names and not is_outdated:
            values[ref] = names[0]  # The commit is lost, but a remote may still have it.
    refs.reset(values)
    return True


def restore(repository: Repository, remote: Remote, damaged: list[Path]) -> Refill:
    """Replaces the damaged and missing objects that the refs lead to, or raises if any stays missing.

    The `damaged` files are set aside only if it succeeds.
    """
    objects = repository.objects
    refs = repository.refs
    damaged = [*damaged, *unindexed_packs(objects)]
    mended = index_again(objects, damaged)
    refilled = refill(repository, remote, [*refs.own().values(), *refs.others().values()])
    if refilled.missing:
        count = plural(len(refilled.missing), "object")
        raise StoreDamaged(f"This store is damaged. The remote has no sound copy of {count}.", REPAIR)
    # The new pack may have taken the very name of a damaged one.
    set_aside(objects, set(damaged) - {*mended, refilled.pack}, repository.damaged_folder)
    discard(repository)
    return refilled


def refill(repository: Repository, remote: Remote, tips: Iterable[ObjectId]) -> Refill:
    """Copies from a remote each object behind `tips` of which this store has no sound copy.

    Nothing else is copied, so what was removed cannot come back.
    """
    with repository.objects.writing() as pack:
        fetcher = _Fetcher(repository, pack, remote)
        fetcher.run(tips)
        path = pack.finish()
    repository.objects.reopen()
    return Refill(objects=len(pack.places), bytes=fetcher.transferred, missing=fetcher.missing, pack=path)


class _Fetcher:
    """Walks the store's objects, and appends to `pack` the remote's copy of each unreadable one."""

    def __init__(self, repository: Repository, pack: PackWriter, remote: Remote) -> None:
        self.missing: set[ObjectId] = set()
        self._repository = repository
        self._pack = pack
        self._remote = remote

    @cached_property
    def _fetched(self) -> FetchResult:
        """The whole remote, fetched on first need. A server cannot be asked for single objects."""
        return self._remote.fetch([], ())

    @property
    def transferred(self) -> int:
        return self._fetched.source.transferred if self._pack.places else 0

    def run(self, tips: Iterable[ObjectId]) -> None:
        """Restores each object behind `tips`, before the walk reads it to find its children."""
        names = reachable(self._read, ((tip, COMMIT) for tip in tips))
        for done, name in enumerate(names, 1):
            self._repository.progress("Repairing", done, None)
            self._restore(name)

    def _read(self, name: ObjectId) -> tuple[int, bytes]:
        if name in self.missing:
            return BLOB, b""  # It has no children that the walk could follow.
        if name in self._pack.places:
            return self._pack.read(name)
        return self._repository.objects.read(name, check=True)

    def _restore(self, name: ObjectId) -> None:
        with suppress(StoreDamaged):
            self._repository.objects.read(name, check=True)
            return
        if entry := self._remote_copy(name):
            self._pack.append(name, entry)
        else:
            self.missing.add(name)

    def _remote_copy(self, name: ObjectId) -> bytes | None:
        """Returns the object as a pack entry, or None if the remote has no sound copy."""
        with suppress(StoreDamaged):
            return next(self._fetched.source.entries([name])).data
        # A remote has only the trees of the removal list and the tags, but their commits follow from those.
        with suppress(StoreDamaged):
            tips = remote_tips(self._fetched.refs, self._fetched.source, self._repository.objects)
            trees = ((Removals, tips.removals), (Tags, tips.tags))
            for commit in (encode_set_commit(kind, tree) for kind, tree in trees if tree):
                if object_id(COMMIT, commit) == name:
                    return encode_entry(COMMIT, commit)
        return None
