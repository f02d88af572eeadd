"""The stat cache: which source files have not changed since they were read."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Literal

from blake3 import blake3

from lattice.ingest.job import SourceFile
from lattice.sources.companions import companions
from lattice.store import refs
from lattice.store.refs import ObjectId
from lattice.store.repository import Repository
from objects_format.content import RULES_VERSION
from objects_format.derived import DERIVER

Outcome = Literal["imported", "other file", "other project"]

_SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, outcome TEXT) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS state (signature TEXT, head BLOB);
"""
_RECENT_SNAPSHOTS = 500
_KEYS_PER_QUERY = 500


def _stamp(path: str, now: int) -> tuple[int, str | None]:
    """A file's size and its stamp. One written a moment ago has none: a second write might not show."""
    parts, size, trusted = [], 0, True
    for name in (path, *companions(path)):
        try:
            status = os.stat(name)  # noqa: PTH116 - a Path for each of many thousand files is slow.
        except OSError:
            parts.append("-")
            continue
        size += status.st_size
        written = status.st_mtime_ns
        tick = 20_000_000 if written % 1_000_000_000 else 2_000_000_000
        trusted = trusted and (written < now - tick or written > time.time_ns() + tick)
        parts.append(f"{status.st_size} {written} {status.st_ctime_ns}")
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
        self.are_current = False
        """Whether the head is the one that the last import left, and so is known to be readable."""
        with suppress(OSError, sqlite3.Error):
            self._db = self._open_if_valid() or self._create()

    def _open_if_valid(self) -> sqlite3.Connection | None:
        """The stamps hold as long as the history that they were taken against does."""
        if not self._path.exists():
            return None
        db = sqlite3.connect(self._path)
        with suppress(sqlite3.Error):
            db.executescript(_SCHEMA)
            signature, head = db.execute("SELECT * FROM state").fetchone() or (None, None)
            if signature == self._signature and self._is_in_history(head):
                return db
        db.close()
        return None

    def _is_in_history(self, commit: ObjectId | None) -> bool:
        head = self._repository.refs.get(refs.MAIN)
        self.are_current = commit == head
        if commit in (head, None):
            return True
        from lattice.store.snapshots import walk

        history = walk(self._repository.objects, head)
        return any(found.name == commit for found in islice(history, _RECENT_SNAPSHOTS))

    def _create(self) -> sqlite3.Connection:
        self._path.parent.mkdir(exist_ok=True)
        self._path.unlink(missing_ok=True)
        db = sqlite3.connect(self._path)
        db.executescript(_SCHEMA)
        return db

    def check(self, files: list[SourceFile]) -> Iterator[tuple[SourceFile, int, str | None, Outcome | None]]:
        """Each file with its size, its stamp, and what came of reading it when it had that stamp."""
        for first in range(0, len(files), _KEYS_PER_QUERY):
            batch = {_key(file.path): file for file in files[first : first + _KEYS_PER_QUERY]}
            known, now = self._outcomes(list(batch)), time.time_ns()
            for key, file in batch.items():
                size, stamp = _stamp(file.path, now)
                yield file, size, stamp, known.get((key, stamp))

    def _outcomes(self, keys: list[bytes]) -> dict[tuple[bytes, str | None], Outcome]:
        if self._db:
            with suppress(sqlite3.Error):
                query = f"SELECT * FROM files WHERE path IN ({','.join('?' * len(keys))})"
                return {(key, stamp): outcome for key, stamp, outcome in self._db.execute(query, keys)}
        return {}

    def save(self, outcomes: list[tuple[SourceFile, Outcome]]) -> None:
        """For files whose content the head now holds."""
        rows = [(_key(file.path), file.stamp, outcome) for file, outcome in outcomes if file.stamp]
        if self._db:
            with suppress(sqlite3.Error), self._db:
                self._db.executemany("REPLACE INTO files VALUES (?, ?, ?)", rows)
                self._db.execute("DELETE FROM state")
                self._db.execute(
                    "INSERT INTO state VALUES (?, ?)", (self._signature, self._repository.refs.get(refs.MAIN))
                )

    def close(self) -> None:
        if self._db:
            self._db.close()
