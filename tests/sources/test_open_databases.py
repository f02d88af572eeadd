"""A database is read in one state, whatever its agent does meanwhile, and the agent never has to wait."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from lattice.sources.containers import database, database_image
from lattice.sources.containers.database import DatabaseChanged, snapshot

ROWS = 300


def opened(path, mode):
    writer = sqlite3.connect(path, isolation_level=None, timeout=0)
    writer.execute(f"PRAGMA journal_mode = {mode}")
    return writer


def filled(path, mode):
    writer = opened(path, mode)
    writer.execute("CREATE TABLE t (state, padding)")
    writer.execute("BEGIN")
    writer.executemany("INSERT INTO t VALUES (1, zeroblob(2000))", [()] * ROWS)
    writer.execute("COMMIT")
    return writer


def states(reader):
    return [state for (state,) in reader.execute("SELECT state FROM t")]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
@pytest.mark.parametrize("is_held_open", [True, False])
def test_a_write_during_the_reading_neither_waits_nor_shows(tmp_path, mode, is_held_open):
    with closing(filled(tmp_path / "a.db", mode)) as first:
        if not is_held_open:
            first.close()
        with snapshot(tmp_path / "a.db", None) as reader:
            rows = reader.execute("SELECT state FROM t")
            rows.fetchone()
            with closing(opened(tmp_path / "a.db", mode)) as writer:
                writer.execute("UPDATE t SET state = 2")
                writer.execute("PRAGMA wal_checkpoint")
            assert rows.fetchall() == [(1,)] * (ROWS - 1)


def test_a_log_without_its_index_is_read_to_its_last_commit_in_a_read_only_folder(tmp_path):
    copy = tmp_path / "backup"
    copy.mkdir()
    with closing(filled(tmp_path / "a.db", "WAL")) as writer:
        writer.executescript("UPDATE t SET state = 2; PRAGMA cache_size = 1; BEGIN; UPDATE t SET state = 3")
        for name in ("a.db", "a.db-wal"):
            shutil.copy(tmp_path / name, copy)
    before = files(copy)
    copy.chmod(0o500)
    with snapshot(copy / "a.db", None) as reader:
        assert states(reader) == [2] * ROWS
    copy.chmod(0o700)
    assert files(copy) == before


def test_half_a_transaction_is_never_read(tmp_path, monkeypatch):
    monkeypatch.setattr(database_image, "_PATIENCE_SECONDS", 0.05)
    with closing(filled(tmp_path / "a.db", "DELETE")) as writer:
        writer.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE t SET state = 2")
        with pytest.raises(sqlite3.OperationalError, match="unfinished"), snapshot(tmp_path / "a.db", None):
            pass


def test_a_database_too_large_to_copy_is_withdrawn_if_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_LARGEST_COPY", 0)
    with closing(filled(tmp_path / "a.db", "DELETE")) as writer:
        with pytest.raises(DatabaseChanged), snapshot(tmp_path / "a.db", None) as reader:
            states(reader)
            writer.execute("INSERT INTO t VALUES (2, zeroblob(9000))")
        with snapshot(tmp_path / "a.db", None) as reader:
            assert states(reader) == [1] * ROWS + [2]
