"""The stat cache: which source files have not changed since they were read."""

import os
import sqlite3
import time
from contextlib import suppress
from itertools import islice

from blake3 import blake3

from lattice.redaction import RULES_VERSION
from lattice.sources.companions import companions
from lattice.store import refs
from lattice.store.repository import Repository
from lattice.store.snapshots import walk
from objects_format.derived import DERIVER

_SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, outcome TEXT) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS state (signature TEXT, head BLOB);
"""
_RECENT_SNAPSHOTS = 500


def stamp(path: str) -> tuple[int, str | None]:
    """A file's size and its stamp. One written a moment ago has none: a second write might not show."""
    parts, size, trusted = [], 0, True
    for name in (path, *companions(path)):
        try:
            status = os.stat(name)  # noqa: PTH116 - a Path for each of many thousand files is slow.
        except OSError:
            parts.append("-")
            continue
        size += status.st_size
        tick = 20_000_000 if status.st_mtime_ns % 1_000_000_000 else 2_000_000_000
        trusted &= abs(time.time_ns() - status.st_mtime_ns) > tick
        parts.append(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
    return size, ",".join(parts) if trusted else None


def _key(path: str) -> bytes:
    """A path may hold a secret, so it is not kept."""
    return blake3(os.fsencode(path)).digest(16)


class Stamps:
    """Use it under the writer's lock. It is only a short cut, so any trouble with it means "changed"."""

    def __init__(self, repository: Repository, host: str) -> None:
        self._repository = repository
        self._path = repository.cache_folder / "files.db"
        self._signature = f"{DERIVER} {RULES_VERSION} {host} {repository.refs.get(refs.REMOVALS)!r}"
        self._db: sqlite3.Connection | None = None
        with suppress(OSError, sqlite3.Error):
            self._db = self._open_if_valid() or self._create()
            self._db.execute("BEGIN")  # Or each lookup would take and release a file lock.

    def _open_if_valid(self) -> sqlite3.Connection | None:
        """The stamps hold as long as the history that they were taken against does."""
        if not self._path.exists():
            return None
        db = sqlite3.connect(self._path)
        with suppress(sqlite3.Error):
            db.executescript(_SCHEMA)
            signature, head = db.execute("SELECT * FROM state").fetchone() or (None, None)
            history = walk(self._repository.objects, self._repository.refs.get(refs.MAIN))
            recent = (commit.name for commit in islice(history, _RECENT_SNAPSHOTS))
            if signature == self._signature and (head is None or head in recent):
                return db
        db.close()
        return None

    def _create(self) -> sqlite3.Connection:
        self._path.parent.mkdir(exist_ok=True)
        self._path.unlink(missing_ok=True)
        db = sqlite3.connect(self._path)
        db.executescript(_SCHEMA)
        return db

    def outcome(self, path: str, current: str | None) -> str | None:
        """What came of reading `path`, if it still has the stamp it had then."""
        if self._db and current:
            with suppress(sqlite3.Error):
                query = "SELECT outcome FROM files WHERE path = ? AND stamp = ?"
                row = self._db.execute(query, (_key(path), current)).fetchone()
                return row[0] if row else None
        return None

    def save(self, rows: list[tuple[str, str, str]]) -> None:
        """Remembers (path, stamp, outcome) for files whose content the head now holds."""
        if self._db and rows:
            with suppress(sqlite3.Error), self._db:
                self._db.executemany(
                    "REPLACE INTO files VALUES (?, ?, ?)", [(_key(p), s, o) for p, s, o in rows]
                )
                self._db.execute("DELETE FROM state")
                self._db.execute(
                    "INSERT INTO state VALUES (?, ?)", (self._signature, self._repository.refs.get(refs.MAIN))
                )

    def close(self) -> None:
        if self._db:
            self._db.close()
