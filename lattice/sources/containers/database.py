"""Opens a database that an agent may be writing to, without changing it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lattice.sources.neighbours import Allowed, open_regular
from lattice.sources.values import decode_text

_WAL_MODE = b"\2"
_WAL_MODE_OFFSET = 18


@contextmanager
def snapshot(path: Path, allowed: Allowed | None) -> Iterator[sqlite3.Connection]:
    """One consistent, read-only view. Text comes back as bytes, since rows need not be valid UTF-8."""
    path = path.resolve()
    mode = "immutable=1" if _stands_alone(path, allowed) else "mode=ro"
    with closing(sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, isolation_level=None)) as database:
        database.text_factory = bytes
        database.execute("PRAGMA temp_store = MEMORY")  # A sort must not spill unredacted rows to disk.
        database.execute("BEGIN")
        yield database


def _stands_alone(path: Path, allowed: Allowed | None) -> bool:
    """Whether to ignore the write-ahead log. If there is none, a read-only open would create one."""
    wal = Path(f"{path}-wal")
    if wal.exists():
        return not wal.is_file() or wal.is_symlink() or (allowed is not None and not allowed(wal))
    with open_regular(path) as file:
        return file.read(_WAL_MODE_OFFSET + 1).endswith(_WAL_MODE)


def tables(database: sqlite3.Connection) -> set[str]:
    return {text(name) for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def text(value: object) -> str:
    return decode_text(value) if isinstance(value, bytes) else "" if value is None else str(value)
