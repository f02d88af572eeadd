"""Mends a damaged store's refs from their second record, and its objects from a remote."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lattice.cache.manager import discard
from lattice.errors import StoreDamaged
from lattice.git.links import links
from lattice.git.pack_mending import index_again, set_aside, unindexed_packs
from lattice.git.packs import COMMIT, PackWriter, encode_entry, object_id
from lattice.git.refs import REMOVALS, REPAIR, STORE_REFS, ObjectId
from lattice.store.ledgers import encode_ledger_commit
from lattice.store.repository import Repository
from lattice.store.strays import commits_on_disk
from lattice.sync.transport.interface import FetchResult, Transport
from lattice.system.files import move_into
from lattice.text.formatting import plural
from objects_format.ledgers import Removals, Tags


class Refill(NamedTuple):
    """How many objects a remote gave, the bytes transferred, and the objects that it lacks too."""

    objects: int
    bytes: int
    missing: list[ObjectId]
    pack: Path | None


def restore_refs(repository: Repository) -> bool:
    """Sets lost refs to their second record, and says whether any were. Adopt the strays afterwards."""
    refs, objects = repository.refs, repository.objects
    broken = refs.broken_loose_files()
    for path in broken:
        move_into(repository.damaged_folder, path)
    lost = repository.lost_refs()
    if not lost and not refs.is_malformed():
        return bool(broken)
    current, copy = refs.own(), refs.copy() or {}
    # A removal that neither record knows of has swept the commits that they name.
    is_outdated = bool(commits_on_disk(objects).removals.keys() - {current.get(REMOVALS), copy.get(REMOVALS)})
    values = {}
    for ref in STORE_REFS:
        records = (copy, current) if ref in lost else (current,)
        names = [record[ref] for record in records if ref in record]
        usable = [name for name in names if name in objects] or ([] if is_outdated else names)
        if usable:
            values[ref] = usable[0]
    refs.reset(values)
    return True


def restore(repository: Repository, transport: Transport, flawed: list[Path]) -> Refill:
    """Mends the objects that the refs lead to. The `flawed` files are set aside only if that succeeds."""
    objects, refs = repository.objects, repository.refs
    flawed = [*flawed, *unindexed_packs(objects)]
    mended = index_again(objects, flawed)
    refilled = refill(repository, transport, [*refs.own().values(), *refs.others().values()])
    if refilled.missing:
        count = plural(len(refilled.missing), "object")
        raise StoreDamaged(f"This store is damaged. The remote has no sound copy of {count}.", REPAIR)
    # The new pack may have taken the very name of a damaged one.
    set_aside(objects, set(flawed) - {*mended, refilled.pack}, repository.damaged_folder)
    discard(repository)
    return refilled


def refill(repository: Repository, transport: Transport, tips: Iterable[ObjectId]) -> Refill:
    """Takes only what `tips` lead to, so nothing that was removed can come back."""
    with repository.objects.writing() as pack:
        fetcher = _Fetcher(repository, pack, transport)
        fetcher.run(tips)
        path = pack.finish()
    repository.objects.reopen()
    return Refill(len(pack.places), fetcher.transferred, fetcher.missing, path)


class _Fetcher:
    """Puts in the pack each needed object of which the store has no sound copy."""

    def __init__(self, repository: Repository, pack: PackWriter, transport: Transport) -> None:
        self.missing: list[ObjectId] = []
        self._repository = repository
        self._pack = pack
        self._transport = transport

    @cached_property
    def _offer(self) -> FetchResult:
        """All of the remote, since a server cannot be asked for single objects. Some repairs need none."""
        return self._transport.fetch([], ())

    @property
    def transferred(self) -> int:
        return self._offer.source.transferred if self._pack.places else 0

    def run(self, tips: Iterable[ObjectId]) -> None:
        stack = list(tips)
        seen: set[ObjectId] = set()
        while stack:
            if (name := stack.pop()) not in seen:
                seen.add(name)
                self._repository.progress("Repairing", len(seen), None)
                if found := self._secure(name):
                    stack += (child for child, _ in links(*found))

    def _secure(self, name: ObjectId) -> tuple[int, bytes] | None:
        with suppress(StoreDamaged):
            return self._repository.objects.read(name, check=True)
        for entry in self._remote_copies(name):
            self._pack.append(name, entry)
            return self._pack.read(name)
        self.missing.append(name)
        return None

    def _remote_copies(self, name: ObjectId) -> Iterator[bytes]:
        with suppress(StoreDamaged):
            yield from (entry for _, entry in self._offer.source.entries([name]))
        with suppress(StoreDamaged):  # A remote has the ledgers' trees, from which their commits follow.
            tips = self._offer.tips()
            for kind, tree in ((Removals, tips.removals), (Tags, tips.tags)):
                if tree and object_id(COMMIT, data := encode_ledger_commit(kind, tree)) == name:
                    yield encode_entry(COMMIT, data)
