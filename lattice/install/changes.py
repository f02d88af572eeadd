"""Reading another program's file, and replacing it whole or not at all."""

import codecs
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.system.files import ensure_directory, read_if_present, sync_directory, temporary_name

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
        return "create" if self.before is None else "delete" if self.after is None else "update"

    def check(self) -> None:
        if self.action != "keep" and self.before is not None and not os.access(self.path, os.W_OK):
            raise InvalidArgument(f"{self.path} is read-only.", "Nothing was changed.")

    def apply(self) -> None:
        if self.action == "keep":
            return
        if read_text(self.path) != self.before:
            raise InvalidArgument(f"Another program has just changed {self.path}.", "Run the command again.")
        if self.after is None:
            _delete(self.path)
        else:
            _replace(self.path.resolve(), self.after)  # Resolved, so that a link into dotfiles stays a link.


def read_text(path: Path) -> str | None:
    data = read_if_present(path)
    return None if data is None else data.decode("utf-8-sig")


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """Names the file in whatever is wrong with its text."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise InvalidArgument(
            f"Cannot edit {path}: {error}.", "Nothing was changed. Correct it, and run the command again."
        ) from error


def _replace(path: Path, text: str) -> None:
    """Settings often hold keys, so the new file is private until it takes on the old one's mode."""
    old = read_if_present(path)
    mark = codecs.BOM_UTF8 if old and old.startswith(codecs.BOM_UTF8) else b""
    temporary = temporary_name(ensure_directory(path.parent))
    try:
        temporary.touch(0o600, exist_ok=False)
        with temporary.open("wb") as file:
            file.write(mark + text.encode())
            file.flush()
            os.fsync(file.fileno())
        if old is not None:
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    sync_directory(path.parent)


def _delete(path: Path) -> None:
    """Also deletes the folders that this empties, up to the host's own hidden one, such as `.pi`."""
    path.unlink()
    folders = path.parents[:3]
    depth = next((n + 1 for n, folder in enumerate(folders) if folder.name in _HOST_FOLDERS), 0)
    with suppress(OSError):
        for folder in folders[:depth]:
            folder.rmdir()
