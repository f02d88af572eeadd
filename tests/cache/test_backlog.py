from lattice import Store
from lattice.cache import backlog
from lattice.system.lock import locked
from tests.support import claude_log, has, say, write


def add_as_a_hook_does(home, name, *texts):
    with Store() as fresh:
        fresh.add(write(home / f"{name}.jsonl", claude_log(name, *texts)))


def indexed(store):
    return sorted(path.name for path in store.path.glob("cache/*/text/*.idx"))


def test_a_small_add_is_indexed_by_the_next_search(store, home):
    say(store, "s1", "an old walrus")
    before = indexed(store)
    add_as_a_hook_does(home, "s2", "a narwhal")
    assert indexed(store) == before
    assert has(store, "narwhal") and indexed(store) != before
    assert not (store.path / "cache/backlog").exists()


def test_small_adds_catch_up_once_they_add_up(store, home, monkeypatch):
    monkeypatch.setattr(backlog, "MOST_EVENTS", 3)
    say(store, "s1", "an old walrus")
    before = indexed(store)
    add_as_a_hook_does(home, "s2", "a narwhal", "a beluga")
    assert indexed(store) == before
    add_as_a_hook_does(home, "s3", "an orca", "a porpoise")
    assert indexed(store) != before and not (store.path / "cache/backlog").exists()


def test_a_reader_that_goes_round_a_writer_sees_the_backlog(store, home, monkeypatch):
    monkeypatch.setattr("lattice.cache.manager._PATIENCE_SECONDS", 0)
    say(store, "s1", "an old walrus")
    add_as_a_hook_does(home, "s2", "a narwhal")
    with locked(store.path / "cache.flock"):
        assert has(store, "narwhal")
