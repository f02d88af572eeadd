"""Moves a build to a later state of the store, as one transaction of its catalog and its text index."""

from msgspec.structs import replace

from lattice.cache.build import Cache, Target
from lattice.cache.catalog import CacheState
from lattice.cache.update import Update
from lattice.store.snapshots import read_commit

_PASSAGES_WORTH_COMPACTING = 5000


class Advance:
    """An open transaction. `finish` commits it, and `close` drops whatever has not been committed."""

    def __init__(self, cache: Cache, embedder: str) -> None:
        self._cache = cache
        self._state, self._old = cache.catalog.state(), cache.contents
        cache.index.reload()
        self._appender = cache.index.appender()
        self.update = Update(cache.repository, cache.catalog, self._appender, embedder)
        cache.catalog.begin()

    def finish(self, target: Target, *, conversations: bool = True) -> bool:
        """Catches up with `target`. Returns False if only a rebuild can make the index match the store."""
        cache, update = self._cache, self.update
        if len(cache.index) != self._state.passages and not cache.is_fork:
            return False  # A kill fell between the index's commit and the catalog's.
        head = read_commit(cache.repository.objects, target.head) if target.head else None
        new = cache.repository.contents(head)
        update.observations(self._old, new, target.pending)
        if conversations:
            update.conversations(self._old, new)
        update.link_results()
        self._appender.commit()
        self._appender.close()
        cache.index.reload()
        is_exact = cache.is_fork or not update.lost_text()
        reached = CacheState(target.signature, target.head, new.root, target.pending_digest, len(cache.index))
        cache.catalog.set_state(reached if is_exact else replace(self._state, signature=""))
        cache.catalog.db.commit()
        if not self._state.passages and reached.passages > _PASSAGES_WORTH_COMPACTING and not cache.is_fork:
            cache.catalog.compact()
        return is_exact

    def close(self) -> None:
        try:
            self._appender.close()
        finally:
            self._cache.catalog.db.rollback()
