"""A removal leaves alone what it does not change."""

import shutil
from unittest import mock

from lattice import Store
from lattice.git.packs import PackFile
from tests.removal.support import JANUARY, JUNE, at, conversation_of, machine, send
from tests.support import assert_sound, git, has, holds, say


def build(store):
    store.search("anything")
    return (store.path / "cache/current").read_text()


def packs(store):
    return set(store.path.glob("objects/pack/*.pack"))


def test_forget_rewrites_only_the_packs_that_hold_something_to_remove(store):
    say(store, "s1", "the first heron")
    older = packs(store)
    say(store, "s2", "the second walrus")
    newer = packs(store) - older
    store.forget(conversation_of(store, "walrus"))
    assert older <= packs(store) and newer.isdisjoint(packs(store)) and not holds(store.path, "walrus")
    assert_sound(store)


def test_a_second_gc_reads_no_pack_through_until_something_changes(store):
    say(store, "s1", "the first heron")
    store.gc()
    with mock.patch.object(PackFile, "entries", autospec=True, side_effect=PackFile.entries) as read:
        assert store.gc().bytes_freed == store.gc(dry_run=True).bytes_freed == 0 and not read.called
        git(store.path, "hash-object", "-w", store.path.parent / "logs/s1.jsonl")
        store.gc()
        assert read.called and git(store.path, "count-objects").startswith(b"0 objects")


def test_thinning_keeps_the_cache_here_and_where_it_is_pulled(home):
    git(home / "hub.git", "init", "--bare")
    with machine(home, "laptop", home / "hub.git") as laptop, machine(home, "desk", home / "hub.git") as desk:
        desk.configure("retention.keep_last", 1)
        for count in range(1, 5):
            say(laptop, "s1", *["a heron", "a heron and a walrus", "two herons", "the end"][:count])
        send(laptop, desk)
        builds = build(laptop), build(desk)
        assert len(laptop.gc(keep_last=1).snapshots_removed) == 3
        send(laptop, desk)
        assert len(desk.log()) == 1
        kept = desk.search("heron"), laptop.search("heron")
        assert (build(laptop), build(desk)) == builds
    shutil.rmtree(laptop.path / "cache")
    with Store(laptop.path) as fresh:
        assert fresh.search("heron").results == kept[0].results == kept[1].results != []


def test_a_gc_that_takes_text_does_not_keep_the_cache(store):
    with at(JANUARY):
        store.put("an old walrus", tool="Bash")
        store.commit()
    assert has(store, "walrus")
    before = build(store)
    with at(JUNE):
        assert store.gc().artifacts_removed
    assert build(store) != before and not holds(store.path, "walrus")
