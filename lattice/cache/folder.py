"""Where the cache lies on disk.

Each build has a folder of its own, named in the file `current`, so that a rebuild never pulls files from
under a process that still has the old build open.
"""

import os
from contextlib import suppress
from pathlib import Path

from lattice.store.repository import Repository
from lattice.system.files import (
    OPEN_FILES_BLOCK,
    read_if_present,
    remove_file,
    remove_folder,
    write_atomically,
)
from lattice.system.lock import locked


class CacheFolder:
    """The folder of builds. Whoever changes a build, or which one is current, holds `lock`."""

    def __init__(self, pointer: Path, *, is_temporary: bool = False) -> None:
        self._pointer = pointer
        self.path = pointer.parent
        self.lock = self.path.with_name("cache.flock")
        self.is_temporary = is_temporary

    @classmethod
    def of(cls, repository: Repository) -> "CacheFolder":
        return cls(repository.cache_pointer)

    def current_build(self) -> Path | None:
        name = (read_if_present(self._pointer) or b"").decode("ascii", "replace")
        return self.path / name if name.isidentifier() else None

    def start_build(self) -> Path:
        """Removes every build, and returns an empty folder for the next. The caller holds the lock."""
        self._remove_builds()
        build = self.path / f"search_{os.urandom(6).hex()}"
        build.mkdir(parents=True)
        return build

    def make_current(self, build: Path) -> None:
        write_atomically(self._pointer, build.name.encode(), durable=False)

    def discard(self) -> None:
        """Deletes the whole folder, once the lock is free.

        Raises if a build cannot be deleted, since it may hold text that was to be erased.
        """
        with locked(self.lock):
            self._remove_builds()
            # On Windows a running search keeps its files in place, so this waits for it.
            remove_folder(self.path, ignore_errors=not OPEN_FILES_BLOCK)

    def _remove_builds(self) -> None:
        remove_file(self._pointer)  # First, so that no reader opens half a build.
        for build in self.path.glob("*/"):
            remove_folder(build)

    def temporary_copy(self) -> "CacheFolder | None":
        """Returns a copy in a private temporary folder, or None if no such folder can be made."""
        import shutil
        import tempfile

        try:
            parent = Path(tempfile.mkdtemp(prefix="lattice-"))
        except OSError:
            return None
        copy = CacheFolder(parent / self.path.name / self._pointer.name, is_temporary=True)
        with suppress(OSError):  # Without a whole copy, the cache is built anew.
            shutil.copytree(self.path, copy.path, copy_function=shutil.copyfile)
        for folder, _, _ in os.walk(parent):
            Path(folder).chmod(0o700)  # The copies are as read-only as the store's folders.
        return copy

    def close(self) -> None:
        if self.is_temporary:
            remove_folder(self.path.parent)


def discard(repository: Repository) -> None:
    """Deletes everything under the store's `cache/`."""
    repository.close_cache()
    CacheFolder.of(repository).discard()
