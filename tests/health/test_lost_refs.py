"""Lost, cut and wound-back refs are noticed, stop new work, and cost nothing."""

import sys

import pytest

from lattice import Store
from lattice.errors import StoreDamaged
from lattice.git.refs import Refs
from tests.health.conftest import SECRET
from tests.support import assert_sound, has, holds, say


def without(name):
    return lambda data: b"".join(line for line in data.splitlines(keepends=True) if name not in line)


CUTS = {
    "deleted": None,
    "emptied": lambda data: b"",
    "cut within a line": lambda data: data[:70],
    "garbled": lambda data: bytes(len(data)),
    "no history": without(b"main"),
    "no removal list": without(b"removals"),
    "no tags": without(b"tags"),
}


def cut(path, how):
    file = path / "packed-refs"
    if CUTS[how]:
        file.write_bytes(CUTS[how](file.read_bytes()))
    else:
        file.unlink()


def assert_whole(store):
    assert_sound(store)
    assert all(has(store, phrase) for phrase in ("first heron", "second walrus", "archived gecko"))
    assert [tag.name for tag in store.tags()] == ["v1"]
    say(store, "s3", f"once more: {SECRET}")
    store.gc()
    assert not holds(store.path, SECRET)


@pytest.mark.parametrize("has_copy", [True, False], ids=["with a second record", "as release 1.0.0 left it"])
@pytest.mark.parametrize("how", CUTS)
def test_writers_stop_until_repair_brings_everything_back(lived_in, home, how, has_copy):
    if not has_copy:
        (lived_in / "refs.copy").unlink()
    cut(lived_in, how)
    with Store(lived_in) as store:
        for command in (store.gc, lambda: store.add(home / "logs"), lambda: store.tag("v2")):
            with pytest.raises(StoreDamaged, match="lattice repair"):
                command()
        store.put(f"it is {SECRET}")
        assert not holds(lived_in, SECRET)
        assert not store.verify().ok and not store.doctor().ok
        report = store.repair()
        assert report.mended and not report.lost
        assert_whole(store)


@pytest.mark.parametrize("has_copy", [True, False], ids=["with a second record", "as release 1.0.0 left it"])
@pytest.mark.parametrize("how", ["deleted", "no removal list"])
def test_status_still_says_what_the_store_holds(lived_in, how, has_copy):
    def figures(status):
        return status.head.id, status.conversations, status.events, status.observations, status.only_here

    with Store(lived_in) as store:
        before = figures(store.status())
    if not has_copy:
        (lived_in / "refs.copy").unlink()
    cut(lived_in, how)
    with Store(lived_in) as store:
        status = store.status()
    assert figures(status) == before
    assert "lattice repair" in status.warnings[-1].message


def test_an_older_copy_of_the_refs_is_noticed_and_pull_mends_it(lived_in, hub):
    older = (lived_in / "packed-refs").read_bytes()
    with Store(lived_in) as store:
        say(store, "s4", "the unpushed okapi")
        (lived_in / "packed-refs").write_bytes(older)
        with pytest.raises(StoreDamaged, match="history may be incomplete"):
            store.gc()
        assert store.pull().repaired and has(store, "unpushed okapi")
        assert_whole(store)


CHANGES = {
    "add": lambda store: say(store, "s4", "the hidden okapi"),
    "tag": lambda store: store.tag("v2"),
}


@pytest.mark.parametrize("goes_on", [False, True], ids=["at once", "after more work"])
@pytest.mark.parametrize("change", CHANGES)
def test_verify_notices_that_both_records_were_wound_back(lived_in, change, goes_on):
    older = {name: (lived_in / name).read_bytes() for name in ("packed-refs", "refs.copy")}
    with Store(lived_in) as store:
        CHANGES[change](store)
        for name, data in older.items():
            (lived_in / name).write_bytes(data)
        if goes_on:
            say(store, "s5", "a later lemur")
        (problem,) = store.verify().problems
        assert "lattice repair" in problem.hint and not store.doctor().ok
        assert store.repair().lost == []
        assert has(store, "hidden okapi") if change == "add" else len(store.tags()) == 2
        assert_sound(store)


@pytest.mark.parametrize("change", CHANGES)
def test_a_commit_that_a_kill_left_without_its_ref_is_no_damage(lived_in, monkeypatch, change):
    with Store(lived_in) as store:
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(Refs, "update", lambda refs, moves: sys.exit())
            CHANGES[change](store)
        assert_sound(store)
        say(store, "s5", "a later lemur")
        assert_sound(store)
        store.gc()
        assert_sound(store)


def test_gc_takes_back_snapshots_when_both_records_were_wound_back(lived_in):
    older = {name: (lived_in / name).read_bytes() for name in ("packed-refs", "refs.copy")}
    with Store(lived_in) as store:
        say(store, "s4", "the hidden okapi", "and clementine-9921")
        for name, data in older.items():
            (lived_in / name).write_bytes(data)
        say(store, "s5", "a later lemur", "and clementine-9921")
        store.redact("clementine-9921")
        assert has(store, "hidden okapi") and has(store, "later lemur")
        assert not holds(lived_in, "clementine-9921")
        assert_whole(store)


def test_gc_keeps_the_only_copy_in_a_pack_that_has_lost_its_index(lived_in):
    older = {name: (lived_in / name).read_bytes() for name in ("packed-refs", "refs.copy")}
    indexes = set(lived_in.glob("objects/pack/*.idx"))
    with Store(lived_in) as store:
        say(store, "s4", "the hidden okapi")
    (set(lived_in.glob("objects/pack/*.idx")) - indexes).pop().unlink()
    for name, data in older.items():
        (lived_in / name).write_bytes(data)
    with Store(lived_in) as store:
        store.gc()
        assert has(store, "hidden okapi")


def test_a_second_record_that_is_behind_is_no_damage(lived_in, monkeypatch):
    """That is what a kill between the two writes leaves, and release 1.0.0, which keeps no second record."""
    with Store(lived_in) as store, monkeypatch.context() as patch:
        patch.setattr(Refs, "save_copy", lambda refs: None)
        for change in (
            lambda: say(store, "s4", "the okapi knows clementine-9921"),
            lambda: store.untag("v1"),
            lambda: store.redact("clementine-9921"),
            lambda: store.gc(keep_last=1),
        ):
            change()
            assert store.verify().ok and store.put("more output").archived
        cut(lived_in, "deleted")
    with Store(lived_in) as store:
        assert store.repair().lost == [] and has(store, "the okapi knows [REDACTED")
        assert_sound(store)


def test_a_warning_holds_no_secret(lived_in):
    key = "AKIA" + "Q3ZX7LM2PB8TR5WN"
    with Store(lived_in) as store:
        store.warn(f"failed on {key} and {'.' * 460} {SECRET}")
        assert "failed on [REDACTED" in store.status().warnings[0].message
        cut(lived_in, "no removal list")
        store.warn(f"failed on {SECRET}")
    assert not holds(lived_in, key) and not holds(lived_in, SECRET[:6])
