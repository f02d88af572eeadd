"""Puts stored files back in an agent's folder, never over another file and never outside that folder."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lattice.errors import LatticeError
from lattice.system.files import remove_file, sync_file, temporary_name
from objects_format import markers
from objects_format.ids import content_id


def require_inside(folder: Path, path: Path) -> None:
    """Refuses a path that a symlink leads out of `folder`. The folder itself may be one."""
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise LatticeError(
            f"A symlink leads {path} out of {folder}, so nothing was restored.",
            "`lattice export` prints the log, which you can put there yourself.",
        )


def create(path: Path, blocks: Iterable[bytes]) -> None:
    """Creates a file that only its owner can read, whole or not at all, unless it has appeared meanwhile.

    The file is dated today, because agents delete old logs.
    """
    for folder in reversed(path.parents):
        if not folder.is_dir():
            folder.mkdir(0o700, exist_ok=True)
    temporary = temporary_name(path.parent)
    temporary.touch(0o600, exist_ok=False)
    try:
        with temporary.open("wb") as file:
            file.writelines(blocks)
            sync_file(file)
        with suppress(FileExistsError):
            path.hardlink_to(temporary)  # Unlike a rename, this cannot replace a file.
    finally:
        remove_file(temporary)


def missing_records(stored: Iterable[bytes], path: Path) -> int:
    """Counts the stored lines that a JSONL file lacks. A redacted line cannot be compared."""
    with path.open("rb") as file:
        present = {content_id(line.strip()) for line in file}
    records = filter(None, map(bytes.strip, stored))
    return sum(markers.OPENING not in data and content_id(data) not in present for data in records)
