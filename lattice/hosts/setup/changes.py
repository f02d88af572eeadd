"""Reading another program's file, and replacing it whole or not at all."""

import codecs
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.store.files import ensure_directory, read_if_present, sync_directory, temporary_name


class Change(Struct, frozen=True):
    """A file's text before and after; None is no file. `holds` says what lattice keeps in it.

    A deletion takes the folders that it empties with it, up to `spared`.
    """

    path: Path
    holds: str
    before: str | None
    after: str | None
    spared: str | None = None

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
            _delete(self.path.resolve(), self.spared)
        else:
            _replace(self.path.resolve(), self.after)  # Resolved, so that a link into dotfiles stays a link.


def read_text(path: Path) -> str | None:
    data = read_if_present(path)
    return None if data is None else data.decode("utf-8-sig")


def empty_folder_above(path: Path) -> str | None:
    nearest = next(folder for folder in path.resolve().parents if folder.exists())
    return None if any(nearest.iterdir()) else str(nearest)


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


def _delete(path: Path, spared: str | None) -> None:
    """No folder above the first hidden one, such as `.pi`, was made by lattice."""
    path.unlink()
    hidden = next((n for n, folder in enumerate(path.parents[:3]) if folder.name.startswith(".")), -1)
    with suppress(OSError):
        for folder in takewhile(lambda each: str(each) != spared, path.parents[: hidden + 1]):
            folder.rmdir()
