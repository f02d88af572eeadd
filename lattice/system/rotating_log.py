"""A JSONL file that keeps its newest entries and never grows past a bound."""

from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

from lattice.system.files import read_if_present
from objects_format import codec
from objects_format.errors import FormatError

T = TypeVar("T")


class RotatingLog(Generic[T]):
    """A log of entries of the type `kind`, in a current file and an older one.

    It needs no lock: an entry is one appending write, and a full file is renamed over the older file.
    """

    def __init__(self, path: Path, kind: type[T], max_bytes: int) -> None:
        self.paths = (path.with_suffix(".old.jsonl"), path)
        self._kind = kind
        self._max_bytes = max_bytes

    def append(self, entry: T) -> None:
        older, current = self.paths
        with current.open("ab", buffering=0) as file:
            # The line break comes first, so that an entry torn by a full disk spoils no other.
            file.write(b"\n" + codec.encode(entry).rstrip())
            full = file.tell() > self._max_bytes
        if full:
            # Another writer has just renamed it or, on Windows, has it open. The next entry tries again.
            with suppress(FileNotFoundError, PermissionError):
                current.replace(older)

    def entries(self) -> list[T]:
        """Returns the entries that can be read, oldest first."""
        entries = []
        for path in self.paths:
            for line in (read_if_present(path) or b"").split(b"\n"):
                with suppress(FormatError):
                    entries.append(codec.decode(line, self._kind))
        return entries
