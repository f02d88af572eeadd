"""What a new table gets by being listed, shown on a table of the messages' texts."""

import json
import sqlite3
from zlib import crc32

import pytest
from msgspec import Struct

from lattice.cache.catalog import CACHE_VERSION, TABLES
from lattice.cache.lazy import LAZY_TABLES
from lattice.cache.tables.table import ChunkTable
from lattice.system.lock import locked
from tests.support import say


class Line(Struct, array_like=True):
    text: str


class Lines(ChunkTable[Line]):
    name = "lines"
    schema = "CREATE TABLE lines (chunk INTEGER REFERENCES chunks ON DELETE CASCADE, text TEXT);"
    extracted_type = Line

    @staticmethod
    def extract(chunk):
        return [Line(parsed.event.text) for parsed in chunk.events]

    def texts(self):
        return sorted(line.text for line in self.select(Line, "FROM lines"))


@pytest.fixture(params=[False, True], ids=["eager", "lazy"])
def is_lazy(request, monkeypatch):
    monkeypatch.setattr(Lines, "is_lazy", request.param)
    tables = LAZY_TABLES if request.param else TABLES
    tables.append(Lines)
    yield request.param
    tables.remove(Lines)


def texts(store, project=None):
    return store._read(lambda cache: cache.table(Lines).texts(), project)


def test_a_table_follows_a_growing_log(store, is_lazy):
    say(store, "s1", "one")
    assert texts(store) == ["one"]
    say(store, "s1", "one", "two")
    say(store, "s2", "three")
    assert texts(store) == ["one", "three", "two"]


def test_only_an_eager_table_is_filled_by_an_import_or_a_search(store, is_lazy):
    say(store, "s1", "one")
    store.search("one")
    names = store._read(lambda cache: cache.catalog.column("SELECT name FROM sqlite_master"), None)
    assert ("lines" in names) == (not is_lazy)


def test_the_cache_version_is_raised_with_each_change_of_a_schema():
    schemas = " ".join(word for table in (*TABLES, *LAZY_TABLES) for word in table.schema.split())
    assert (CACHE_VERSION, crc32(schemas.encode())) == (7, 946111053)


def test_a_table_shows_only_the_project(store, home, is_lazy):
    for name in ("here", "there"):
        record = {"type": "user", "sessionId": name, "uuid": name, "cwd": str(home / name)}
        record["message"] = {"role": "user", "content": name}
        (home / f"{name}.jsonl").write_text(json.dumps(record) + "\n")
        store.add(home / f"{name}.jsonl")
    assert texts(store, home / "here") == ["here"]
    assert texts(store) == ["here", "there"]


def test_a_table_is_read_while_a_writer_has_the_lock(store, monkeypatch, is_lazy):
    monkeypatch.setattr("lattice.cache.manager._PATIENCE_SECONDS", 0)
    say(store, "s1", "one")
    with locked(store.path / "cache.flock"):
        assert texts(store) == ["one"]


@pytest.mark.parametrize(
    ("query", "error"),
    [
        (lambda cache: int("a bug"), ValueError),
        (lambda cache: cache.catalog.value("SELECT missing FROM events"), sqlite3.OperationalError),
        (lambda cache: cache.index.term("word", "no such field"), ValueError),
    ],
)
def test_a_bug_in_a_query_leaves_the_cache_alone(store, query, error):
    say(store, "s1", "one")
    builds = list(store.path.glob("cache/*/"))
    with pytest.raises(error):
        store._read(query, None)
    assert list(store.path.glob("cache/*/")) == builds
