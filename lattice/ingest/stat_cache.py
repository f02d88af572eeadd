"""The stat cache: which source files have not changed since they were read."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from blake3 import blake3
from msgspec.structs import replace

from lattice.git import refs
from lattice.git.refs import ObjectId
from lattice.ingest.job import FileOutcome, ImportScope, SourceFile
from lattice.sources.registry import AGENTS
from lattice.sources.sidecars import sidecars
from lattice.store.repository import Repository
from objects_format.content import RULES_VERSION
from objects_format.derived import DERIVER

_SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp, kind, reason) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS state (signature TEXT, head BLOB);
"""
_SCHEMA_VERSION = 2
_RECENT_SNAPSHOTS = 500
_KEYS_PER_QUERY = 500


def _stamp(path: str, now: int) -> tuple[int, str | None]:
    """A file's size and its stamp. One written a moment ago has none: a second write might not show."""
    parts, size, trusted = [], 0, True
    for name in (path, *sidecars(path)):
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


class StatCache:
    """Use it under the writer's lock. It is only a short cut, so any trouble with it means "changed"."""

    def __init__(self, repository: Repository, host: str, scope: ImportScope) -> None:
        self._repository = repository
        self._path = repository.cache_folder / "files.db"
        self._signature = repr(
            (_SCHEMA_VERSION, DERIVER, RULES_VERSION, AGENTS, host, repository.refs.get(refs.REMOVALS))
        )
        self._scope_hash = _key(repr(scope)).hex()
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

    def check(self, files: list[SourceFile]) -> Iterator[tuple[SourceFile, FileOutcome | None]]:
        """Each file with its size and stamp filled in, and what came of reading it when it had that stamp."""
        for first in range(0, len(files), _KEYS_PER_QUERY):
            batch = {_key(file.path): file for file in files[first : first + _KEYS_PER_QUERY]}
            known, now = self._outcomes(list(batch)), time.time_ns()
            for key, listed in batch.items():
                size, stamp = _stamp(listed.path, now)
                file = replace(listed, size=size, stamp=stamp)
                yield file, known.get((key, stamp)) or known.get((key, self._stamp_in_scope(file)))

    def _outcomes(self, keys: list[bytes]) -> dict[tuple[bytes, str | None], FileOutcome]:
        if self._db:
            with suppress(sqlite3.Error):
                query = f"SELECT * FROM files WHERE path IN ({','.join('?' * len(keys))})"
                rows = self._db.execute(query, keys)
                return {(key, stamp): FileOutcome(kind, reason) for key, stamp, kind, reason in rows}
        return {}

    def _stamp_in_scope(self, file: SourceFile) -> str:
        """The stamp of a log that was left out. It lapses when the scope changes."""
        return f"{file.stamp} {self._scope_hash} {file.project_only} {file.ignorable}"

    def save(self, outcomes: list[tuple[SourceFile, FileOutcome]]) -> None:
        """For files whose content the head now holds."""
        rows = []
        for file, outcome in outcomes:
            if file.stamp:
                was_left_out = outcome.kind in ("other project", "kept out")
                stamp = self._stamp_in_scope(file) if was_left_out else file.stamp
                rows.append((_key(file.path), stamp, outcome.kind, outcome.reason))
        if self._db:
            with suppress(sqlite3.Error), self._db:
                self._db.executemany("REPLACE INTO files VALUES (?, ?, ?, ?)", rows)
                self._db.execute("DELETE FROM state")
                self._db.execute(
                    "INSERT INTO state VALUES (?, ?)", (self._signature, self._repository.refs.get(refs.MAIN))
                )

    def close(self) -> None:
        if self._db:
            self._db.close()
