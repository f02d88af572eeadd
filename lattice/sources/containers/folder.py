"""Safely reads the other files in a log's folder: its sidecars, or the parts of a tree of files."""

import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from lattice.sources import limits
from lattice.sources.containers.text import reason_for
from lattice.sources.model import ReadProblem
from lattice.sources.values import printable

Allowed = Callable[[Path], bool]


def open_regular(path: Path) -> BinaryIO:
    """Opens a file for reading, and refuses anything but a regular file.

    It opens without blocking, since a FIFO would wait for its writer.
    """
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError("it is not a regular file")
    return os.fdopen(descriptor, "rb")


class Folder:
    """The files under one folder. No symlink below it is followed, and faults gather in `problems`."""

    def __init__(self, folder: Path, allowed: Allowed | None) -> None:
        self.folder = folder
        self.problems: list[ReadProblem] = []
        self._allowed = allowed

    def names(self, folder: str) -> list[str]:
        """Lists the regular files in a subfolder, as paths that `read` takes."""
        try:
            if self._has_link(folder):
                return []
            with os.scandir(self.folder / folder) as entries:
                return sorted(f"{folder}/{e.name}" for e in entries if e.is_file(follow_symlinks=False))
        except OSError as error:
            self._report(folder, error)
            return []

    def read(self, name: str) -> bytes | None:
        """Returns a file's bytes, or None if it is missing, linked, not allowed, too large or unreadable."""
        path = self.folder / name
        try:
            if self._has_link(name) or not self.allows(path):
                return None
            with open_regular(path) as file:
                if os.fstat(file.fileno()).st_size <= limits.RECORD_BYTES:
                    return file.read()
            self.problems.append(ReadProblem(limits.too_large(printable(name), limits.RECORD_BYTES)))
        except OSError as error:
            self._report(name, error)
        return None

    def allows(self, path: Path) -> bool:
        """Says whether the import may read a path, in this folder or elsewhere."""
        return self._allowed is None or self._allowed(path)

    def _has_link(self, name: str) -> bool:
        parts = name.split("/")
        steps = (self.folder.joinpath(*parts[: depth + 1]) for depth in range(len(parts)))
        return any(stat.S_ISLNK(step.lstat().st_mode) for step in steps)

    def _report(self, name: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self.problems.append(ReadProblem(f"{printable(name)} {reason_for(error)}"))


def name_if_file(path: Path) -> str | None:
    """Returns the name of `path`, for a message, if it is an existing file."""
    return printable(path.name) if os.path.isfile(path) else None  # noqa: PTH113 (Path's can raise.)
