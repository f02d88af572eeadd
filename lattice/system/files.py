"""Small file operations, above all durable writes: write under a temporary name, sync, then rename."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, TypeVar

T = TypeVar("T")

TEMPORARY_PREFIX = "tmp_"

OPEN_FILES_BLOCK = sys.platform == "win32"
"""Whether a file cannot be renamed, replaced or deleted while any process has it open."""
_WRITER_PATIENCE_SECONDS = 10.0
_READER_PATIENCE_SECONDS = 0.5


def _when_free(operation: Callable[[], T], seconds: float) -> T:
    """Runs `operation`, and tries it again for `seconds` if an open file may be what stops it."""
    began = time.monotonic()
    while True:
        try:
            return operation()
        except PermissionError:
            waited = time.monotonic() - began
            if not OPEN_FILES_BLOCK or waited >= seconds:
                raise
            time.sleep(0.002 + waited / 50)


def move(source: Path, target: Path) -> Path:
    """Renames `source` over `target`, and returns `target`. On Windows it waits for readers to finish."""
    return _when_free(lambda: source.replace(target), _WRITER_PATIENCE_SECONDS)


def remove_file(path: Path, *, wait: bool = True) -> None:
    """Deletes a file if it is there. With `wait`, on Windows it waits for readers to finish."""
    if OPEN_FILES_BLOCK and not path.is_symlink():
        with suppress(OSError):
            path.chmod(0o600)  # Windows also refuses to delete a read-only file, which git's packs are.
    _when_free(lambda: path.unlink(missing_ok=True), _WRITER_PATIENCE_SECONDS if wait else 0)


def temporary_name(folder: Path) -> Path:
    """Returns an unused path in `folder`. Git knows `tmp_*` for a leftover, and ignores it."""
    return folder / f"{TEMPORARY_PREFIX}{os.urandom(8).hex()}"


def write_atomically(path: Path, data: bytes, *, durable: bool = True, mode: int | None = None) -> None:
    """Replaces `path` whole or not at all.

    Without `durable`, a power cut may undo the write. `mode` gives the file's exact permission bits; by
    default the umask decides.
    """
    temporary = temporary_name(path.parent)
    try:
        # With a mode, the file starts private, so that no one can open it before the mode applies.
        temporary.touch(0o666 if mode is None else 0o600, exist_ok=False)
        with temporary.open("wb") as file:
            file.write(data)
            if mode is not None:
                temporary.chmod(mode)
            if durable:
                sync_file(file)
        move(temporary, path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
    if durable:
        sync_directory(path.parent)


def sync_file(file: IO[bytes]) -> None:
    """Makes what was written to an open file durable."""
    file.flush()
    _sync(file.fileno())


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # There `fsync` leaves the data in the drive's own cache.
        import fcntl

        with suppress(OSError):  # Network disks do not have this call.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_directory(path: Path) -> None:
    """Makes the names in a directory durable, as a rename needs. Windows has no such call."""
    if os.name == "nt":
        return
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _sync(descriptor)
    finally:
        os.close(descriptor)


def ensure_directory(path: Path) -> Path:
    """Creates a directory and its parents durably, if they are missing, and returns it."""
    if not path.is_dir():
        ensure_directory(path.parent)
        path.mkdir(exist_ok=True)
        sync_directory(path.parent)
    return path


def move_into(folder: Path, path: Path) -> None:
    """Moves a file or folder into `folder`. If its name is taken there, it gets a random prefix."""
    target = ensure_directory(folder) / path.name
    move(path, folder / f"{os.urandom(4).hex()}-{path.name}" if target.exists() else target)
    sync_directory(folder)


def expanded(path: str | os.PathLike[str]) -> Path:
    """Expands `~` to the home folder. Unlike `Path.expanduser`, it accepts `~logs`, which names no user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_if_present(path: Path) -> bytes | None:
    try:
        # Windows refuses to open a file in the moment in which it is replaced or deleted.
        return _when_free(path.read_bytes, _READER_PATIENCE_SECONDS)
    except FileNotFoundError:
        return None


def list_names(folder: Path) -> list[str]:
    """Returns the sorted names in a folder, without temporary files. A missing folder has none."""
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith(TEMPORARY_PREFIX))  # noqa: PTH208
    except FileNotFoundError:
        return []


def remove_leftovers(folder: Path) -> None:
    """Deletes the temporary files of killed writers. Call it only under the lock that those writers held."""
    for path in folder.glob(f"{TEMPORARY_PREFIX}*"):
        with suppress(OSError):
            path.unlink()


def remove_folder(folder: Path, *, ignore_errors: bool = True) -> None:
    """Deletes a folder with everything in it.

    Without `ignore_errors`, it waits for readers on Windows, and raises if anything is left.
    """
    import shutil  # It loads three compression libraries, and most commands remove nothing.

    def remove_on_windows() -> None:
        for path in _files_below(folder):
            with suppress(OSError):
                path.chmod(0o600)  # As in `remove_file`.
        # An open file fails in several ways, or is deleted and yet stays until it is closed.
        shutil.rmtree(folder, ignore_errors=True)
        if not ignore_errors and os.path.lexists(folder):
            raise PermissionError(errno.EACCES, "A file is in use", str(next(_files_below(folder), folder)))

    if OPEN_FILES_BLOCK:
        _when_free(remove_on_windows, _WRITER_PATIENCE_SECONDS)
    else:
        shutil.rmtree(folder, ignore_errors=ignore_errors)


def _files_below(folder: Path) -> Iterator[Path]:
    return (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def folder_size(folder: Path) -> int:
    """Returns the total size in bytes of the files below a folder."""
    total = 0
    for path in _files_below(folder):
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total
