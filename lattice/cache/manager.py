"""Runs queries on a cache that is current: it catches up, goes around a writer, or rebuilds, as needed."""

from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from lattice.cache import backlog
from lattice.cache.build import Cache, Target
from lattice.cache.catalog import TablesAreBehind
from lattice.cache.failures import is_damage, is_from_environment, is_refused_write
from lattice.cache.folder import CacheFolder
from lattice.errors import LatticeError, StoreBusy, StoreDamaged
from lattice.git.refs import ObjectId
from lattice.store.location import require_utf8
from lattice.store.repository import Repository
from lattice.system.lock import locked

if TYPE_CHECKING:
    from lattice.cache.feed import ImportFeed

T = TypeVar("T")

_PATIENCE_SECONDS = 0.5
"""How long a reader waits for another process to finish updating, before it works on a fork instead."""
_ATTEMPTS = 3
"""How often a failed query is tried again because another process changed the store under it."""


class _Fork(Struct, frozen=True):
    """A private copy of the cache, kept for as long as queries want the same target."""

    target: Target
    cache: Cache


class CacheManager:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._folder = CacheFolder.of(repository)
        self._cache: Cache | None = None
        self._fork: _Fork | None = None
        repository.close_cache = self._close_builds

    def read(
        self, query: Callable[[Cache], T], at: ObjectId | None = None, *, around_damage: bool = False
    ) -> T:
        """Runs `query` on one consistent state: the present, or the commit `at`.

        The query may be run more than once. With `around_damage`, a damaged object in the store leads to a
        rebuild, which leaves that object out. If the store's disk takes no writes, a temporary copy is used.
        """
        while True:
            try:
                return self._read_or_rebuild(query, at, around_damage=around_damage)
            except Exception as error:
                if not is_refused_write(error):
                    raise
                self._close_builds()
                copy = None if self._folder.is_temporary else self._folder.temporary_copy()
                if copy is None:
                    raise LatticeError(
                        f"The search cache cannot be written, here or in a temporary folder: {error}.",
                        "The disk is full or read-only. Free some space, or point TMPDIR at another disk.",
                    ) from error
                self._folder = copy

    def refresh(self) -> None:
        """Catches up now, waiting for the lock, so that later readers need not."""
        while True:
            with suppress(StoreBusy), locked(self._folder.lock, _PATIENCE_SECONDS):
                self._catch_up()
                return
            cache = self._open()  # A large import catches up first, and then keeps the lock until it ends.
            if cache and Target.of(self._repository).is_met_by(cache.catalog.state()):
                return
            self._close_builds()

    def refresh_or_warn(self) -> None:
        """Catches up after a write. The write is safe either way, so a failure is only a warning."""
        try:
            self.refresh()
        except Exception as error:
            if not is_from_environment(error):
                raise
            from lattice.commit.warnings import warn

            warn(self._repository, f"The search cache could not be updated: {error}")

    def clear_backlog(self) -> None:
        """Catches up with small adds, before a write that takes long to index or that drops old snapshots."""
        if backlog.exists(self._folder):
            self.refresh_or_warn()

    def import_feed(self) -> "ImportFeed":
        """Returns the feed for a large import, which is to publish inside a `with` block on it."""
        from lattice.cache.feed import ImportFeed

        return ImportFeed(self._folder, self._catch_up)

    def close(self) -> None:
        self._close_builds()
        self._folder.close()
        self._folder = CacheFolder.of(self._repository)

    def _read_or_rebuild(self, query: Callable[[Cache], T], at: ObjectId | None, *, around_damage: bool) -> T:
        for _ in range(_ATTEMPTS):
            target = Target.of(self._repository)
            try:
                return self._read(query, target, at)
            except Exception as error:
                cache_is_damaged = is_damage(error, self._folder.path)
                if not (cache_is_damaged or isinstance(error, StoreDamaged | FileNotFoundError)):
                    raise
                self._close_builds()
                if Target.of(self._repository) != target:
                    continue  # Another process changed the store, and may have removed what was being read.
                if not (cache_is_damaged or (around_damage and isinstance(error, StoreDamaged))):
                    raise
                self._folder.discard()
                break
        return self._read(query, Target.of(self._repository), at)

    def _read(self, query: Callable[[Cache], T], target: Target, at: ObjectId | None) -> T:
        cache = self._current(target)
        if at:
            cache = self._forked(cache, replace(target, head=at, pending=[]), conversations=True)
        while True:
            try:
                with cache.reading():
                    return query(cache)
            except TablesAreBehind:
                cache = self._fill(cache, target)

    def _current(self, target: Target) -> Cache:
        """Returns a cache that reflects `target`, or as much of it as has been acknowledged."""
        while True:
            cache = self._open()
            if cache and target.is_met_by(cache.catalog.state()):
                return cache
            can_fork = cache is not None and cache.catalog.state().signature == target.signature
            if not can_fork:
                # The lock's holder may be deleting this build, and on Windows it waits until we close it.
                self._close_builds()
            with suppress(StoreBusy), locked(self._folder.lock, _PATIENCE_SECONDS):
                return self._catch_up()
            if cache and can_fork:
                # An import that is still indexing has not been acknowledged, but a `put` or a backlog has.
                return self._forked(cache, target, conversations=backlog.exists(self._folder))
            # Look again, since an import that has rebuilt the cache keeps the lock until it ends.
            target = Target.of(self._repository)

    def _fill(self, cache: Cache, target: Target) -> Cache:
        """Fills the lazy tables and returns the cache that has them: a fork, if a writer is in the way."""
        if not cache.is_fork:
            with suppress(StoreBusy), locked(self._folder.lock, _PATIENCE_SECONDS):
                cache.fill()
                return cache
            cache = self._forked(cache, target, conversations=False)
        cache.fill()
        return cache

    def _forked(self, cache: Cache, target: Target, *, conversations: bool) -> Cache:
        """Returns a private copy of `cache`, advanced to `target`."""
        if self._fork is None or self._fork.target != target:
            fork = cache.fork()
            try:
                _advance(fork, target, conversations=conversations)
            except BaseException:
                fork.close()
                raise
            if self._fork:
                self._fork.cache.close()
            self._fork = _Fork(target, fork)
        return self._fork.cache

    def _open(self) -> Cache | None:
        """Returns the current build, or None if there is none or it cannot be opened."""
        require_utf8(self._repository.path)  # tantivy takes no other path.
        build = self._folder.current_build()
        if self._cache and self._cache.folder == build:
            return self._cache
        self._close_builds()
        try:
            self._cache = Cache(self._repository, build) if build else None
        except Exception as error:
            if not is_damage(error, self._folder.path):
                raise
        return self._cache

    def _catch_up(self) -> Cache:
        """Makes the cache reflect the present. The caller holds the lock."""
        cache = self._advance_or_rebuild(Target.of(self._repository))
        backlog.clear(self._folder)
        return cache

    def _advance_or_rebuild(self, target: Target) -> Cache:
        try:
            cache = self._open()
            if cache and _caught_up(cache, target):
                return cache
        except Exception as error:
            # The snapshot that the cache reflects may be gone from the store, and a rebuild needs none.
            if not (isinstance(error, StoreDamaged) or is_damage(error, self._folder.path)):
                raise
        return self._rebuild(target)

    def _rebuild(self, target: Target) -> Cache:
        self._close_builds()
        self._cache = Cache(self._repository, self._folder.start_build(), create=True)
        _advance(self._cache, target)
        self._repository.erasures()  # Leaves the copy that spares `put` from loading git's objects.
        self._folder.make_current(self._cache.folder)
        return self._cache

    def _close_builds(self) -> None:
        if self._cache:
            self._cache.close()
        if self._fork:
            self._fork.cache.close()
        self._cache = None
        self._fork = None


def _caught_up(cache: Cache, target: Target) -> bool:
    """Brings a build up to date. Returns False if only a rebuild can."""
    state = cache.catalog.state()
    return state.signature == target.signature and (target.is_met_by(state) or _advance(cache, target))


def _advance(cache: Cache, target: Target, *, conversations: bool = True) -> bool:
    from lattice.cache.advance import Advance  # A search in a current cache needs none of it.

    with closing(Advance(cache, target.embedder)) as advance:
        return advance.finish(target, conversations=conversations)
