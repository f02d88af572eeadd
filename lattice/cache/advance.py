"""Moves a build to a later state of the store, as one transaction of its catalog and its text index."""

from collections.abc import Mapping

from msgspec.structs import replace

from lattice.cache.build import Cache, Target
from lattice.cache.catalog import CacheState
from lattice.cache.failures import is_from_environment
from lattice.cache.update import Update
from lattice.git.refs import ObjectId
from lattice.store.contents import StoredConversation
from lattice.store.snapshots import read_commit

_PASSAGES_WORTH_COMPACTING = 5000


class Advance:
    """An open transaction. `finish` commits it, and `close` drops whatever has not been committed.

    A large import holds one open and hands over each conversation as it is stored. Indexing then runs
    beside the import's workers, and no record is read and parsed twice.
    """

    def __init__(self, cache: Cache, embedder: str) -> None:
        self.embedder = embedder
        self._cache = cache
        self._state, self._old = cache.catalog.state(), cache.contents
        cache.index.reload()
        # The two differ if a kill fell between the index's commit and the catalog's.
        self._is_sound = len(cache.index) == self._state.passages or cache.is_fork
        self._appender = cache.index.appender()
        self._update = Update(cache.repository, cache.catalog, self._appender, embedder)
        cache.catalog.begin()

    def follow(self, conversation: StoredConversation, extracts: Mapping[ObjectId, bytes]) -> None:
        """Takes a conversation that is not published yet, with `extract_for_import` of its new chunks.

        Trouble with the cache must not stop the import, so it only makes `finish` decline.
        """
        try:
            if self._is_sound:
                self._update.follow(conversation, extracts)
        except Exception as error:
            if not is_from_environment(error):
                raise
            self._is_sound = False

    def finish(self, target: Target, *, conversations: bool = True) -> bool:
        """Catches up with `target`. Returns False if this transaction cannot make the build match it."""
        if not self._is_sound:
            return False
        cache, update = self._cache, self._update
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
