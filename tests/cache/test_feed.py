"""A large import fills the cache as it runs."""

import errno
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import pytest

from lattice import Store
from lattice.cache import manager, update
from lattice.ingest import merging, parallel, publishing
from lattice.system.lock import locked
from tests.support import claude_log, has, say, write


@pytest.fixture
def logs(home, monkeypatch):
    monkeypatch.setattr(parallel, "PARALLEL_BYTES", 0)
    turns = [f"heron {n} " + "and so on " * 3000 for n in range(12)]
    write(home / "logs/a/s1.jsonl", claude_log("s1", *turns[:8]))
    write(home / "logs/b/s1.jsonl", claude_log("s1", *turns, "osprey"))  # The same session, grown.
    write(home / "logs/c/s1.jsonl", claude_log("s1", *turns[:8], "gecko"))  # And rewritten.
    write(home / "logs/s2.jsonl", claude_log("s2", "heron again", "tapir"))
    return home / "logs"


def answers(store):
    return [store.search(word) for word in ("heron", "osprey", "gecko", "tapir")]


def test_it_answers_as_a_rebuilt_cache_does(store, logs):
    say(store, "s0", "an earlier heron")
    builds = list(store.path.glob("cache/*/"))
    store.add(logs)
    before = answers(store)
    assert all(bundle.results for bundle in before) and list(store.path.glob("cache/*/")) == builds
    store.close()
    shutil.rmtree(store.path / "cache")
    assert answers(store) == before


def test_no_record_is_read_a_second_time(store, logs, monkeypatch):
    for name in "bc":
        shutil.rmtree(logs / name)
    monkeypatch.setattr("lattice.cache.extract._parse", None)
    store.add(logs)
    assert has(store, "tapir")


def test_an_import_that_fails_leaves_nothing_in_the_cache(store, logs, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(publishing, "publish", fail)
        store.add(logs)
    assert not has(store, "tapir") and store.ls() == []
    store.add(logs)
    assert has(store, "tapir")


def test_a_cache_that_fails_midway_does_not_stop_the_import(store, logs, monkeypatch):
    follow = update.Update.follow

    def follow_and_fail(*arguments):
        follow(*arguments)
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(update.Update, "follow", follow_and_fail)
    assert store.add(logs).conversations == 2
    assert all(bundle.results for bundle in answers(store))


def test_meanwhile_a_reader_finds_a_new_result_and_nothing_unpublished(store, logs, monkeypatch):
    monkeypatch.setattr("lattice.cache.manager._PATIENCE_SECONDS", 0)
    publish, found = publishing.publish, []

    def look_and_publish(*arguments):
        with Store(store.path) as reader:
            reader.put("the okapi failed")
            found.extend([has(reader, "okapi"), has(reader, "tapir")])
        publish(*arguments)

    monkeypatch.setattr(publishing, "publish", look_and_publish)
    store.add(logs)
    assert found == [True, False] and has(store, "okapi") and has(store, "tapir")


def test_a_reader_waits_for_the_rebuild_before_an_import_but_not_for_the_import(store, logs, monkeypatch):
    say(store, "s0", "an old walrus")
    store.close()
    shutil.rmtree(next(store.path.glob("cache/*/")))
    rebuild, locked, publish = manager.CacheManager._rebuild, manager.locked, publishing.publish
    is_waiting, searches = Event(), []

    def search():
        with Store(store.path) as reader:
            return has(reader, "walrus")

    def rebuild_with_a_reader_waiting(*arguments):
        monkeypatch.setattr(manager, "locked", lambda *lock: is_waiting.set() or locked(*lock))
        searches.append(pool.submit(search))
        assert is_waiting.wait(30)
        return rebuild(*arguments)

    def publish_once_it_is_answered(*arguments):
        assert searches[0].result(timeout=30)
        publish(*arguments)

    monkeypatch.setattr(manager.CacheManager, "_rebuild", rebuild_with_a_reader_waiting)
    monkeypatch.setattr(publishing, "publish", publish_once_it_is_answered)
    with ThreadPoolExecutor() as pool:
        store.add(logs)
    assert len(searches) == 1 and has(store, "tapir")


def test_a_rebuild_that_has_no_room_to_compact_still_answers(store, monkeypatch):
    refused = []

    class NoRoom(sqlite3.Connection):
        def execute(self, statement, *parameters):
            if statement == "VACUUM":
                refused.append(statement)
                raise sqlite3.OperationalError("database or disk is full")
            return super().execute(statement, *parameters)

    say(store, "s0", "an old walrus")
    store.close()
    shutil.rmtree(store.path / "cache")
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=NoRoom))
    monkeypatch.setattr("lattice.cache.advance._PASSAGES_WORTH_COMPACTING", 0)
    assert has(store, "walrus") and refused


@pytest.mark.parametrize("change", ["deleted", "other signature"])
def test_an_import_frees_the_lock_of_a_cache_that_has_become_useless(store, logs, monkeypatch, change):
    monkeypatch.setattr("lattice.cache.feed._SECONDS_BETWEEN_CHECKS", 0)
    merge, publish = merging.merge, publishing.publish

    def change_and_merge(*arguments, **options):
        if change == "deleted":
            (store.path / "cache/current").unlink(missing_ok=True)
        else:
            monkeypatch.setattr("lattice.cache.build.CACHE_VERSION", 0)
        return merge(*arguments, **options)

    def lock_and_publish(*arguments):
        with locked(store.path / "cache.flock", timeout=0):
            publish(*arguments)

    monkeypatch.setattr(merging, "merge", change_and_merge)
    monkeypatch.setattr(publishing, "publish", lock_and_publish)
    store.add(logs)
    assert all(bundle.results for bundle in answers(store))


def test_a_writer_does_not_wait_for_the_lock_of_a_cache_that_has_its_change(store, monkeypatch):
    monkeypatch.setattr("lattice.cache.manager._PATIENCE_SECONDS", 0)
    say(store, "s1", "heron")
    with locked(store.path / "cache.flock"):
        store._cache.refresh()
        assert has(store, "heron")
