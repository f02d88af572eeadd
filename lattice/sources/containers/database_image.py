"""Copies a SQLite database into memory without SQLite, which would lock it or create files beside it.

The layout of the files is that of https://sqlite.org/fileformat2.html.
"""

import struct
import time
from pathlib import Path

from lattice.sources.containers.folder import open_regular

_PAUSE_SECONDS = 0.005
_PATIENCE_SECONDS = 3
_BLOCK_BYTES = 1 << 20
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
_MODE = slice(18, 20)
_ROLLBACK_MODE, _WAL_MODE = b"\1\1", b"\2\2"
_WAL_HEADER = struct.Struct(">8xI4x8s8x")  # The page size, and the salt of the frames that count.
_FRAME_HEADER = struct.Struct(">II8s8x")  # The page, the database's pages if it commits, and the salt.


def committed_image(path: Path, wal: Path | None) -> bytearray | None:
    """Returns the database as of one commit, or None if its writer never pauses for long enough."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with open_regular(path) as file:
            image = bytearray(file.read())
        log = _start_of(wal, -1) if wal else b""
        # If the file is the same before and after a moment between commits, it is as of that moment.
        is_log_kept = not wal or log.startswith(_start_of(wal, _WAL_HEADER.size))
        if is_log_kept and not _is_being_written(path) and _still_holds(path, image):
            _apply_commits(image, log)
            image[_MODE] = _ROLLBACK_MODE  # A database in memory cannot have a write-ahead log.
            return image
        time.sleep(_PAUSE_SECONDS)
    return None


def _is_being_written(path: Path) -> bool:
    """Says whether a rollback journal shows that the file may hold part of a transaction."""
    return _start_of(Path(f"{path}-journal"), len(_JOURNAL_MAGIC)) == _JOURNAL_MAGIC


def is_in_wal_mode(path: Path) -> bool:
    return _start_of(path, _MODE.stop)[_MODE] == _WAL_MODE


def _start_of(path: Path, size: int) -> bytes:
    try:
        with open_regular(path) as file:
            return file.read(size)
    except FileNotFoundError:
        return b""


def _still_holds(path: Path, image: bytearray) -> bool:
    with open_regular(path) as file:
        blocks = (image[start : start + _BLOCK_BYTES] for start in range(0, len(image), _BLOCK_BYTES))
        return all(file.read(_BLOCK_BYTES) == block for block in blocks) and not file.read(1)


def _apply_commits(image: bytearray, log: bytes) -> None:
    """Writes into the image the pages of each whole transaction in a write-ahead log."""
    if len(log) < _WAL_HEADER.size:
        return
    page_size, salt = _WAL_HEADER.unpack_from(log)
    frame_size = _FRAME_HEADER.size + page_size
    pages: dict[int, int] = {}
    for start in range(_WAL_HEADER.size, len(log) - frame_size + 1, frame_size):
        page, page_count, frame_salt = _FRAME_HEADER.unpack_from(log, start)
        size = page_count * page_size
        if frame_salt != salt or not page or size > len(image) + len(log):
            return
        pages[page] = start + _FRAME_HEADER.size
        if page_count:
            image.extend(bytes(max(0, size - len(image))))
            for number, offset in pages.items():
                image[(number - 1) * page_size : number * page_size] = log[offset : offset + page_size]
            del image[size:]
            pages.clear()
