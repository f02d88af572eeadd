"""Lets a large import fill the cache as it runs.

Indexing then goes on beside the import's workers, and no record is read and parsed twice.
"""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Self

from lattice.cache.advance import Advance
from lattice.cache.build import Cache, Target
from lattice.cache.embedders.registry import load_embedder
from lattice.cache.failures import CacheDamaged, is_from_environment
from lattice.cache.folder import CacheFolder
from lattice.git.refs import ObjectId
from lattice.store.contents import StoredConversation
from lattice.system.lock import locked

_SECONDS_BETWEEN_CHECKS = 0.25


class ImportFeed:
    """Holds the cache's lock and an open `Advance`, which it commits if its `with` block succeeds.

    Trouble with the cache must not stop an import. The feed then lets go, and the next `refresh` does the
    work or reports the cause.
    """

    def __init__(self, folder: CacheFolder, catch_up: Callable[[], Cache]) -> None:
        self.embedder: str | None = None
        """The embedder that extracts are to be made for, or None if none are wanted."""
        self._folder = folder
        self._held = ExitStack()
        self._advance: Advance | None = None
        self._next_check = 0.0
        with self._letting_go_on_failure():
            self._held.enter_context(locked(folder.lock))
            self._cache = catch_up()
            load_embedder(self._cache.embedder)
            self._advance = self._held.enter_context(closing(Advance(self._cache, self._cache.embedder)))
            self.embedder = self._cache.embedder

    def follow(self, conversation: StoredConversation, extracts: Mapping[ObjectId, bytes]) -> None:
        """Takes a conversation that is not published yet, with `extract_for_import` of its new chunks."""
        with self._letting_go_on_failure():
            if self._advance:
                if time.monotonic() >= self._next_check:
                    self._checked_target()
                self._advance.update.follow(conversation, extracts)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        with self._letting_go_on_failure():
            if self._advance and error_type is None:
                self._advance.finish(self._checked_target())
            self._held.close()

    def _checked_target(self) -> Target:
        """Returns the store's state. Raises if this build is of no more use: readers then need the lock."""
        self._next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS
        target = Target.of(self._cache.repository)
        is_current = self._folder.current_build() == self._cache.folder
        if not is_current or target.signature != self._cache.catalog.state().signature:
            raise CacheDamaged("The cache was deleted, or its settings have changed.")
        return target

    @contextmanager
    def _letting_go_on_failure(self) -> Iterator[None]:
        try:
            try:
                yield
            except BaseException:
                self._advance = None
                self._held.close()
                raise
        except Exception as error:
            if not is_from_environment(error):
                raise
