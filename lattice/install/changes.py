"""Reading another program's file, and replacing it whole or not at all."""

import codecs
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.system.files import ensure_directory, read_if_present, write_atomically

_HOST_FOLDERS = (".claude", ".codex", ".pi")


class Change(Struct, frozen=True):
    """A file's text before and after; None is no file. `holds` says what lattice keeps in it."""

    path: Path
    holds: str
    before: str | None
    after: str | None

    @property
    def action(self) -> str:
        if self.before == self.after:
            return "keep"
        if self.before is None:
            return "create"
        return "delete" if self.after is None else "update"

    def check(self) -> None:
        """Refuses a change to a read-only file."""
        if self.action != "keep" and self.before is not None and not os.access(self.path, os.W_OK):
            raise InvalidArgument(f"{self.path} is read-only.", "Nothing was changed.")

    def apply(self) -> None:
        """Writes or deletes the file, unless another program has changed it since it was read."""
        if self.action == "keep":
            return
        if read_text(self.path) != self.before:
            raise InvalidArgument(f"Another program has just changed {self.path}.", "Run the command again.")
        if self.after is None:
            _delete(self.path)
        else:
            _write(self.path.resolve(), self.after)  # Resolved, so that a link into dotfiles stays a link.


def read_text(path: Path) -> str | None:
    """Returns the file's text, or None if there is no file."""
    data = read_if_present(path)
    return None if data is None else data.decode("utf-8-sig")


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Turns a fault in the text of `path` into an error that names the file."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise InvalidArgument(
            f"Cannot edit {path}: {error}.", "Nothing was changed. Correct it, and run the command again."
        ) from error


def _write(path: Path, text: str) -> None:
    """Keeps the old file's byte order mark and mode. A new file is private: settings often hold keys."""
    old = read_if_present(path)
    mark = codecs.BOM_UTF8 if old and old.startswith(codecs.BOM_UTF8) else b""
    mode = 0o600 if old is None else stat.S_IMODE(path.stat().st_mode)
    ensure_directory(path.parent)
    write_atomically(path, mark + text.encode(), mode=mode)


def _delete(path: Path) -> None:
    """Deletes the file and the folders that this empties, up to the host's own, such as `.pi`."""
    path.unlink()
    folders = path.parents[:3]
    depth = next((n + 1 for n, folder in enumerate(folders) if folder.name in _HOST_FOLDERS), 0)
    with suppress(OSError):
        for folder in folders[:depth]:
            folder.rmdir()
