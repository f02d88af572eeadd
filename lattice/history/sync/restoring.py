"""Repairs a damaged store with sound copies from a remote."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lattice.cache.manager import discard
from lattice.errors import StoreDamaged
from lattice.history.sync.state import store_refs
from lattice.history.sync.transport import Offer, Transport
from lattice.phrases import plural
from lattice.store.ledgers import encode_ledger_commit
from lattice.store.links import links
from lattice.store.packs import COMMIT, PackWriter, encode_entry, object_id
from lattice.store.refs import ObjectId
from lattice.store.repack import repack
from lattice.store.repository import Repository
from objects_format.ledgers import Removals, Tags


class Repair(NamedTuple):
    objects: int
    bytes: int


def restore(repository: Repository, transport: Transport, flawed: list[Path]) -> Repair:
    """Takes only what this store's own refs lead to, so nothing that was removed can come back.

    The `flawed` files go once all that is needed from them has a durable copy, and not before.
    """
    objects = repository.objects
    with objects.writing() as pack:
        rescue = _Rescue(repository, pack, flawed, transport)
        rescue.run()
        rescued = pack.finish()
    discard(repository)
    if rescue.lost:
        raise StoreDamaged(
            f"This store is damaged. The remote has no sound copy of {plural(len(rescue.lost), 'object')}.",
            "Run `lattice verify` to see what is affected. Pull from another remote or store, "
            "or clone afresh and add the logs again.",
        )
    for path in set(flawed) - {rescued}:
        path.with_suffix(".idx").unlink(missing_ok=True)
        path.unlink(missing_ok=True)
    objects.close()  # A restored pack may have taken the very name of the damaged one.
    objects.refresh()
    repack(objects, rescue.seen, repository.progress)
    return Repair(rescue.restored, rescue.transferred)


class _Rescue:
    """Puts in the pack each needed object that no sound pack holds."""

    def __init__(
        self, repository: Repository, pack: PackWriter, flawed: list[Path], transport: Transport
    ) -> None:
        self.seen: set[ObjectId] = set()
        self.lost: list[ObjectId] = []
        self.restored = 0
        self._repository = repository
        self._pack = pack
        self._flawed = set(flawed)
        self._transport = transport

    @cached_property
    def _offer(self) -> Offer:
        """All of the remote, since a server cannot be asked for single objects. Some repairs need none."""
        return self._transport.fetch([], ())

    @property
    def transferred(self) -> int:
        return self._offer.source.transferred if self.restored else 0

    def run(self) -> None:
        refs = self._repository.refs
        stack = [*store_refs(refs).values(), *refs.others().values()]
        while stack:
            if (name := stack.pop()) not in self.seen:
                self.seen.add(name)
                self._repository.progress("Repairing", len(self.seen), None)
                if found := self._secure(name):
                    stack += (child for child, _ in links(*found))

    def _secure(self, name: ObjectId) -> tuple[int, bytes] | None:
        objects = self._repository.objects
        with suppress(StoreDamaged):
            found = objects.read(name, check=True)
            if not any(p.offset(name) is not None for p in objects.packs if p.path not in self._flawed):
                self._pack.append(name, encode_entry(*found))
            return found
        for entry in self._remote_copies(name):
            self._pack.append(name, entry)
            self.restored += 1
            return self._pack.read(name)
        self.lost.append(name)
        return None

    def _remote_copies(self, name: ObjectId) -> Iterator[bytes]:
        with suppress(StoreDamaged):
            yield from (entry for _, entry in self._offer.source.entries([name]))
        with suppress(StoreDamaged):  # A remote has the ledgers' trees, from which their commits follow.
            tips = self._offer.tips()
            for kind, tree in ((Removals, tips.removals), (Tags, tips.tags)):
                if tree and object_id(COMMIT, data := encode_ledger_commit(kind, tree)) == name:
                    yield encode_entry(COMMIT, data)
