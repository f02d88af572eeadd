"""Stage 2 of an import: skips the files whose size and times are as they were when last read."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from blake3 import blake3
from msgspec import Struct
from msgspec.structs import replace

from lattice.git import refs
from lattice.git.refs import ObjectId
from lattice.ingest.job import AddOptions, FileOutcome, ImportScope, SourceFile
from lattice.ingest.report import AddReport
from lattice.ingest.selection import Selection
from lattice.sources.registry import AGENTS
from lattice.sources.sidecars import revision, session_log, sidecars
from lattice.store.repository import Repository
from lattice.system import clock
from objects_format.content import RULES_VERSION
from objects_format.derived import DERIVER

_SCHEMA = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stat, kind, reason, agent) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS state (signature TEXT, head BLOB);
"""
_SCHEMA_VERSION = 3
_RECENT_SNAPSHOTS = 500
_KEYS_PER_QUERY = 500
# How far apart two writes must be for the file system to give them different times.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000


class CheckedFile(Struct, frozen=True):
    """`outcome` is what came of reading the file last time, or None if it is new or has changed."""

    file: SourceFile
    outcome: FileOutcome | None


def skip_unchanged(
    selection: Selection, stat_cache: "StatCache", options: AddOptions, report: AddReport
) -> Selection:
    """Returns the selection without the files that need not be read, and counts those in `report`."""
    checked = list(stat_cache.check(selection.files))
    if not options.redact or options.force or options.recheck or options.adapter:
        return replace(selection, files=[replace(entry.file, stat=None) for entry in checked])
    changed_paths = {entry.file.path for entry in checked if entry.outcome is None}
    to_read = []
    for entry in checked:
        if entry.outcome is None or not _still_holds(entry.outcome, entry.file, changed_paths):
            to_read.append(entry.file)
        elif entry.outcome.kind == "imported":
            report.files += 1
            report.unchanged += 1
        else:
            report.pass_over(entry.file.path, entry.outcome)
    return replace(selection, files=to_read)


def _still_holds(outcome: FileOutcome, file: SourceFile, changed_paths: set[str]) -> bool:
    """Returns whether an unchanged file's earlier outcome can be reported without reading it."""
    if outcome.kind == "imported":
        return True
    if file.named:  # The user is told why it is left out.
        return False
    # A subagent follows its session, which may have moved into the project since.
    return outcome.kind != "other project" or session_log(file.path) not in changed_paths


def _with_stat(file: SourceFile, agent: str | None, now: int) -> SourceFile:
    """Returns the file with the size and the stat of itself and its sidecars filled in.

    Knowing its `agent` spares asking all the others about sidecars.
    """
    parts = [str(revision(file.path, agent))]
    size = 0
    is_racy = False
    for name in (file.path, *sidecars(file.path, agent)):
        try:
            status = os.stat(name)  # noqa: PTH116 - a Path for each of many thousand files is slow.
        except OSError:
            continue
        size += status.st_size
        is_racy = is_racy or _is_racy(status.st_mtime_ns, now)
        parts.append(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
    return replace(file, size=size, stat=None if is_racy else ",".join(parts))


def _is_racy(modified: int, now: int) -> bool:
    """Returns whether a file was written so recently that a second write could leave its time the same."""
    has_whole_seconds = modified % 1_000_000_000 == 0
    tick = _COARSE_TICK_NS if has_whole_seconds else _FINE_TICK_NS
    return now - tick <= modified <= time.time_ns() + tick


def _key(path: str) -> bytes:
    """Returns a hash to stand for a path, since a path may hold a secret."""
    return blake3(os.fsencode(path)).digest(16)


class StatCache:
    """Remembers what came of reading each file, with the file's size and times, as git's index does.

    Use it under the writer's lock. It is only a short cut, so any trouble with it makes files count as
    changed.
    """

    def __init__(self, repository: Repository, scope: ImportScope) -> None:
        self._repository = repository
        self._path = repository.cache_folder / "files.db"
        # Every entry lapses when any of these changes: a new agent may read what was passed over, say.
        host = clock.hostname()
        self._signature = repr(
            (_SCHEMA_VERSION, DERIVER, RULES_VERSION, AGENTS, host, repository.refs.get(refs.REMOVALS))
        )
        self._scope_hash = _key(repr(scope)).hex()
        self._db: sqlite3.Connection | None = None
        self.matches_head = False
        """Whether the head is the one that the last import left, and so is known to be readable."""
        with suppress(OSError, sqlite3.Error):
            self._db = self._open_if_valid() or self._create()

    def _open_if_valid(self) -> sqlite3.Connection | None:
        """Opens the database, unless its signature differs or the snapshot that it describes has left the
        history.
        """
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
        self.matches_head = commit == head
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

    def check(self, files: list[SourceFile]) -> Iterator[CheckedFile]:
        """Yields each file with its size and stat filled in, and the outcome remembered for that stat."""
        for first in range(0, len(files), _KEYS_PER_QUERY):
            batch = {_key(file.path): file for file in files[first : first + _KEYS_PER_QUERY]}
            known = self._outcomes(list(batch))
            now = time.time_ns()
            for key, listed in batch.items():
                stat, outcome = known.get(key, (None, None))
                file = _with_stat(listed, listed.found_under or (outcome.agent if outcome else None), now)
                is_same = stat == file.stat or stat == self._stat_in_scope(file)
                yield CheckedFile(file, outcome if is_same else None)

    def _outcomes(self, keys: list[bytes]) -> dict[bytes, tuple[str, FileOutcome]]:
        """Returns the remembered stat and outcome of each of these paths, by its key."""
        if self._db:
            with suppress(sqlite3.Error):
                query = f"SELECT * FROM files WHERE path IN ({','.join('?' * len(keys))})"
                return {row[0]: (row[1], FileOutcome(*row[2:])) for row in self._db.execute(query, keys)}
        return {}

    def _stat_in_scope(self, file: SourceFile) -> str:
        """Returns the stat to keep for a log that was left out, which lapses when the scope changes."""
        return f"{file.stat} {self._scope_hash} {file.project_only} {file.ignorable}"

    def save(self, outcomes: dict[SourceFile, FileOutcome]) -> None:
        """Remembers the outcomes. Call it only once the head holds these files' content."""
        rows = []
        for file, outcome in outcomes.items():
            if file.stat:
                was_left_out = outcome.kind in ("other project", "kept out")
                stat = self._stat_in_scope(file) if was_left_out else file.stat
                rows.append((_key(file.path), stat, outcome.kind, outcome.reason, outcome.agent))
        if self._db:
            with suppress(sqlite3.Error), self._db:
                self._db.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", rows)
                self._db.execute("DELETE FROM state")
                self._db.execute(
                    "INSERT INTO state VALUES (?, ?)", (self._signature, self._repository.refs.get(refs.MAIN))
                )

    def close(self) -> None:
        if self._db:
            self._db.close()
