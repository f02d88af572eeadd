"""Opens the cache, keeps it current, and rebuilds it when it is missing, outdated or damaged.

Each build has a folder of its own, named by the file `current`, so that a rebuild never pulls
files from under a process that still has the old one open. Where the store cannot be written to,
a reader works on a copy of the cache in a temporary folder.
"""

import errno
import os
import re
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from lattice.cache.build import Cache, Target
from lattice.cache.schema import CACHE_VERSION
from lattice.errors import LatticeError, StoreBusy, StoreDamaged
from lattice.git import refs
from lattice.git.refs import ObjectId
from lattice.store.location import require_utf8
from lattice.store.repository import Repository
from lattice.system.files import read_if_present, remove_folder, write_atomically
from lattice.system.lock import locked
from objects_format.derived import DERIVER
from objects_format.ids import compound_id

if TYPE_CHECKING:
    from lattice.cache.prepared import Prepared

T = TypeVar("T")

_PATIENCE_SECONDS = 0.5
"""How long a reader waits for another process to finish updating, before it goes round it."""

_REFUSED_BY_SYSTEM = {errno.EACCES, errno.EDQUOT, errno.EFBIG, errno.ENOSPC, errno.EPERM, errno.EROFS}
_REFUSED_BY_SQLITE = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY}


class CacheManager:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._pointer = repository.cache_pointer
        self._lock = _lock(repository)
        self._scratch: Path | None = None
        self._cache: Cache | None = None
        self._prepared: Prepared | None = None
        self._fork: tuple[Target, Cache] | None = None

    def read(
        self, query: Callable[[Cache], T], at: ObjectId | None = None, *, around_damage: bool = False
    ) -> T:
        """Runs `query` on one consistent state: the present, or the commit `at`.

        With `around_damage`, a damaged object makes it rebuild, which leaves that object out, and try again.
        """
        while True:
            try:
                return self._read_or_rebuild(query, at, around_damage)
            except BaseException as error:
                if not _is_refused_write(error):
                    raise
                if self._scratch or not self._move_to_scratch():
                    raise LatticeError(
                        f"The search cache cannot be written, here or in a temporary folder: {error}.",
                        "The disk is full or read-only. Free some space, or point TMPDIR at another disk.",
                    ) from error

    def _move_to_scratch(self) -> bool:
        """Goes on with a copy of the cache in a private temporary folder, if one can be made."""
        import shutil
        import tempfile

        self._close_builds()
        try:
            self._scratch = Path(tempfile.mkdtemp(prefix="lattice-"))
        except OSError:
            return False
        self._pointer, self._lock = self._scratch / "cache" / "current", self._scratch / "cache.flock"
        with suppress(OSError):  # Without a whole copy, the cache is built anew.
            shutil.copytree(
                self._repository.cache_folder, self._pointer.parent, copy_function=shutil.copyfile
            )
        for folder, _, _ in os.walk(self._scratch):
            Path(folder).chmod(0o700)  # The copies are as read-only as the store's folders.
        return True

    def _read_or_rebuild(self, query: Callable[[Cache], T], at: ObjectId | None, around_damage: bool) -> T:
        for _ in range(3):
            before = self._target()
            try:
                return self._read(query, before, at)
            except BaseException as error:
                if not isinstance(error, StoreDamaged) and not _may_be_damage(error):
                    raise
                self._close_builds()
                if self._target() != before:
                    continue  # Another process changed the store under this one.
                if isinstance(error, StoreDamaged) and not around_damage:
                    raise
                _discard(self._pointer, self._lock)
                break
        return self._read(query, self._target(), at)

    def _read(self, query: Callable[[Cache], T], target: Target, at: ObjectId | None) -> T:
        cache = self._current(target)
        if at:
            cache = self._forked(cache, replace(target, head=at, pending=[]), conversations=True)
        cache.catalog.db.execute("BEGIN")
        try:
            if cache.catalog.state().passages != len(cache.index):
                cache.index.reload()
            return query(cache)
        finally:
            cache.catalog.db.rollback()

    def prepare(self) -> "Prepared | None":
        """A place for an import's extracts, which the next `refresh` uses up. None if no embedder loads."""
        from lattice.cache.embedders import load_embedder
        from lattice.cache.prepared import Prepared

        self._drop_prepared()
        with suppress(LatticeError):
            embedder = self._repository.settings().search.embedder
            load_embedder(embedder)
            self._prepared = Prepared(self._repository.path, embedder)
        return self._prepared

    def _drop_prepared(self) -> None:
        if self._prepared:
            self._prepared.close()
        self._prepared = None

    def refresh(self) -> None:
        """Catches up now, waiting for its turn, so that later readers need not."""
        with locked(self._lock):
            try:
                self._catch_up()
            finally:
                self._drop_prepared()

    def refresh_or_warn(self) -> None:
        """For after a write, which is safe either way. The next search will try again."""
        try:
            self.refresh()
        except BaseException as error:
            if not isinstance(error, OSError | LatticeError) and not _is_from_cache(error):
                raise
            self._repository.warn(f"The search cache could not be updated: {error}")

    def _target(self) -> Target:
        repository = self._repository
        repository.pending.recover(repository.erasures)
        pending = repository.pending.observation_ids()  # Before the head: what leaves here has arrived there.
        embedder = repository.settings().search.embedder
        removals = repository.refs.get(refs.REMOVALS)
        set_aside = compound_id("", *(path.name for path in repository.pending.set_aside.files()))
        signature = f"{embedder} {CACHE_VERSION} {DERIVER} {removals!r} {set_aside}"
        return Target(signature, embedder, repository.refs.get(refs.MAIN), pending)

    def _open(self) -> Cache | None:
        require_utf8(self._repository.path)  # tantivy takes no other path.
        name = (read_if_present(self._pointer) or b"").decode("ascii", "replace")
        if self._cache is None or self._cache.folder.name != name:
            self._close_builds()
            try:
                if name.isidentifier():
                    self._cache = Cache(self._repository, self._pointer.with_name(name))
            except (ValueError, sqlite3.Error) as error:
                if _is_refused_write(error):
                    raise
        return self._cache

    def _current(self, target: Target) -> Cache:
        cache = self._open()
        state = cache.catalog.state() if cache else None
        if cache and state and target.is_met_by(state):
            return cache
        is_usable = state is not None and state.signature == target.signature
        try:
            with locked(self._lock, _PATIENCE_SECONDS if is_usable else None):
                return self._catch_up()
        except StoreBusy:
            # An import is still indexing, so it has not been acknowledged; but every `put` has.
            assert cache is not None
            return self._forked(cache, target, conversations=False)

    def _forked(self, cache: Cache, target: Target, *, conversations: bool) -> Cache:
        if self._fork is None or self._fork[0] != target:
            fork = cache.fork()
            try:
                fork.advance(target, conversations=conversations)
            except BaseException:
                fork.close()
                raise
            if self._fork:
                self._fork[1].close()
            self._fork = target, fork
        return self._fork[1]

    def _catch_up(self) -> Cache:
        """Needs the cache's lock."""
        target = self._target()
        try:
            cache = self._open()
            state = cache.catalog.state() if cache else None
            if (
                cache
                and state
                and state.signature == target.signature
                and (target.is_met_by(state) or cache.advance(target, self._prepared))
            ):
                return cache
        except BaseException as error:
            if not isinstance(error, StoreDamaged) and not _may_be_damage(error):
                raise
        return self._rebuild(target)

    def _rebuild(self, target: Target) -> Cache:
        self._close_builds()
        _remove_builds(self._pointer)
        folder = self._pointer.with_name(f"search_{os.urandom(6).hex()}")
        folder.mkdir(parents=True)
        cache = self._cache = Cache(self._repository, folder, create=True)
        cache.advance(target, self._prepared)
        self._repository.erasures()  # Leaves the copy that spares `put` from loading git's objects.
        write_atomically(self._pointer, cache.folder.name.encode(), durable=False)
        return cache

    def close(self) -> None:
        self._close_builds()
        if self._scratch:
            remove_folder(self._scratch)
            self._pointer, self._lock = self._repository.cache_pointer, _lock(self._repository)
            self._scratch = None

    def _close_builds(self) -> None:
        for cache in (self._cache, self._fork[1] if self._fork else None):
            if cache:
                cache.close()
        self._cache = self._fork = None


def discard(repository: Repository) -> None:
    """Deletes everything under `cache/`."""
    _discard(repository.cache_pointer, _lock(repository))


def _discard(pointer: Path, lock: Path) -> None:
    with locked(lock):
        _remove_builds(pointer)
        remove_folder(pointer.parent)


def _lock(repository: Repository) -> Path:
    return repository.path / "cache.flock"


def _remove_builds(pointer: Path) -> None:
    pointer.unlink(missing_ok=True)
    for folder in pointer.parent.glob("*/"):
        remove_folder(folder)


def _is_from_cache(error: BaseException) -> bool:
    """tantivy reports bad files as ValueError, or as a panic, which has no class to import."""
    return not isinstance(error, UnicodeError) and (
        isinstance(error, sqlite3.Error | ValueError | FileNotFoundError)
        or type(error).__name__ == "PanicException"
    )


def _may_be_damage(error: BaseException) -> bool:
    return _is_from_cache(error) and not _is_refused_write(error)


def _is_refused_write(error: BaseException) -> bool:
    """Whether the error says that the disk is full or read-only. Rebuilding would not help with that."""
    if isinstance(error, OSError):
        return error.errno in _REFUSED_BY_SYSTEM
    if isinstance(error, sqlite3.Error):
        primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return primary_code in _REFUSED_BY_SQLITE
    # tantivy gives the system's error number only in its message.
    number = re.search(r"(?:os error|Os \{ code:) (\d+)", str(error)) if _is_from_cache(error) else None
    return number is not None and int(number[1]) in _REFUSED_BY_SYSTEM
