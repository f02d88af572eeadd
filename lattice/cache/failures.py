"""Sorts errors by their cure: rebuild the cache, write somewhere else, or neither, since it is a bug."""

import errno
import os
import re
import sqlite3
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from lattice.errors import LatticeError

P = ParamSpec("P")
T = TypeVar("T")

_REFUSED_BY_SYSTEM = {errno.EACCES, errno.EDQUOT, errno.EFBIG, errno.ENOSPC, errno.EPERM, errno.EROFS}
_OUT_OF_RESOURCES = {errno.EMFILE, errno.ENFILE, errno.ENOMEM}
_REFUSED_BY_SQLITE = {sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY}
_DAMAGE_TO_SQLITE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN}
_BUSY_IN_SQLITE = {sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL}


class CacheDamaged(LatticeError):
    """A file of the cache cannot be read. Nothing is lost, since the cache is built again from the store."""


def is_damage(error: Exception, cache_folder: Path) -> bool:
    """Whether an error says that a file of the cache is corrupt or missing."""
    if isinstance(error, FileNotFoundError):
        return Path(str(error.filename)).is_relative_to(cache_folder)
    if isinstance(error, sqlite3.OperationalError) and str(error).startswith("Could not decode to UTF-8"):
        return True  # Only valid text is ever stored. This error is Python's own, and has no code.
    return isinstance(error, CacheDamaged) or _sqlite_code(error) in _DAMAGE_TO_SQLITE


def is_refused_write(error: Exception) -> bool:
    """Whether an error says that the disk is full or read-only, which rebuilding would not cure."""
    if isinstance(error, OSError):
        return error.errno in _REFUSED_BY_SYSTEM
    return _sqlite_code(error) in _REFUSED_BY_SQLITE


def is_from_environment(error: Exception) -> bool:
    """Whether an error comes from the disk, the store or another process, and so is no bug."""
    expected_codes = _REFUSED_BY_SQLITE | _DAMAGE_TO_SQLITE | _BUSY_IN_SQLITE
    return isinstance(error, OSError | LatticeError) or _sqlite_code(error) in expected_codes


def _sqlite_code(error: Exception) -> int:
    """Returns SQLite's primary result code, which is the low byte of the extended one, or 0."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def uses_index_files(method: Callable[P, T]) -> Callable[P, T]:
    """Decorates a call into tantivy that reads or writes its files, so that its errors name their cause.

    tantivy reports every failure as a ValueError or a panic. They become an OSError if the system refused
    something, and `CacheDamaged` otherwise. Keep other code out of such a call, or its bugs look like damage.
    """

    @wraps(method)
    def translated(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return method(*args, **kwargs)
        except BaseException as error:
            # A panic is no Exception, and has no class to import.
            if type(error) is not ValueError and type(error).__name__ != "PanicException":
                raise
            # tantivy gives the system's error number only in its message.
            found = re.search(r"(?:os error|Os \{ code:) (\d+)", str(error))
            # On Windows it is one of Windows' own codes, which the last argument turns into an errno.
            number = found and OSError(int(found[1]), "", None, int(found[1])).errno
            if number and number in _REFUSED_BY_SYSTEM | _OUT_OF_RESOURCES:
                raise OSError(number, os.strerror(number)) from error
            raise CacheDamaged(f"The search index cannot be used: {error}") from error

    return translated
