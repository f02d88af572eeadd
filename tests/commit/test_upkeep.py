import itertools
import json
import random
import re
import shutil
import threading
from pathlib import Path
from unittest import mock

import pytest

from lattice import Store
from lattice.commit import upkeep
from lattice.errors import StoreBusy, StoreDamaged
from lattice.git import superseded
from lattice.git.deltas import Delta
from lattice.git.entries import BLOB, TREE
from lattice.git.links import reachable
from lattice.hosts.dispatch import answer
from lattice.system.files import folder_size
from tests.removal.faults import FullDisk, before_each_step
from tests.removal.support import SECRET, conversation_of, damage, opened
from tests.support import assert_sound, claude_log, git, has, holds, say, write

CHANCE = random.Random(5)
TURNS = [f"turn{n} " + " ".join(CHANCE.randbytes(3).hex() for _ in range(150)) for n in range(30)]


def grow(store, first, last):
    for count in range(first, last):
        say(store, "s1", *TURNS[: count + 1])


@pytest.fixture
def grown(store):
    grow(store, 0, 8)
    return store


@pytest.fixture
def due_early(monkeypatch):
    monkeypatch.setattr(upkeep, "MIN_GROWTH_BYTES", 1000)
    monkeypatch.setattr(upkeep, "MIN_SNAPSHOTS", 4)


def every_object(path):
    return git(path, "cat-file", "--batch-all-objects", "--batch")


def bases(store):
    with opened(store) as repository:
        entries = (item for pack in repository.objects.packs for item in pack.portable_entries())
        return {name: entry.base for name, entry in entries if isinstance(entry, Delta)}


def pack_files(store):
    return sorted(path.name for path in (store.path / "objects/pack").iterdir())


def test_a_repack_halves_the_store_keeps_every_object_and_leaves_the_head_whole(grown):
    with opened(grown) as repository:
        with repository.objects.writing() as pack:
            repository.objects.write(BLOB, b"no ref leads here")
            pack.finish()
        head = set(reachable(repository.objects.read, [(repository.head().snapshot.tree, TREE)]))
    objects, size = every_object(grown.path), folder_size(grown.path / "objects")
    assert grown.repack() > 0 and folder_size(grown.path / "objects") < size * 0.6
    assert every_object(grown.path) == objects and bases(grown) and head.isdisjoint(bases(grown))
    assert has(grown, "turn2", at="HEAD~5") and not has(grown, "turn3", at="HEAD~5")
    assert_sound(grown)


def test_chains_stay_short_over_many_repacks(store, monkeypatch):
    monkeypatch.setattr(superseded, "MAX_DEPTH", 3)
    for first, last in itertools.pairwise([0, 2, 4, 10, 12]):
        grow(store, first, last)
        store.repack()
    (index,) = store.path.glob("objects/pack/*.idx")
    assert (
        max(map(int, re.findall(rb"chain length = (\d+)", git(store.path, "verify-pack", "-s", index)))) == 3
    )


def test_deltas_outlive_the_merging_of_small_packs(grown):
    grown.repack()
    before = bases(grown)
    for number in range(14):
        say(grown, f"other{number}", *TURNS[number : number + 9])
    assert before.items() <= bases(grown).items() and len(pack_files(grown)) < 20
    assert_sound(grown)


@pytest.mark.parametrize("by_id", [False, True])
def test_the_deltas_of_plain_git_are_read_and_kept(grown, by_id):
    git(grown.path, "-c", f"repack.useDeltaBaseOffset={not by_id}", "repack", "-adf")
    grow(grown, 8, 12)
    objects = every_object(grown.path)
    assert grown.repack() > 0 and every_object(grown.path) == objects
    assert_sound(grown)


def test_a_secret_does_not_survive_as_a_base(grown):
    say(grown, "s1", *TURNS[:8], f"the word is {SECRET}")
    grown.repack()
    with opened(grown) as repository:
        assert any(SECRET.encode() in repository.objects.read(base)[1] for base in bases(grown).values())
    grown.redact(SECRET)
    assert not holds(grown.path, SECRET) and has(grown, "turn2", at="HEAD~4")
    assert_sound(grown)


def test_a_damaged_base_stops_a_repack_and_a_removal(grown):
    grown.repack()
    grow(grown, 8, 12)
    damage(grown, git(grown.path, "rev-parse", "HEAD~4^{tree}").strip())
    before = pack_files(grown)
    for command in (Store.repack, lambda store: store.gc(keep_last=1)):
        with Store(grown.path) as store, pytest.raises(StoreDamaged):
            command(store)
    assert pack_files(grown) == before


@pytest.mark.parametrize("encrypted", [False, True])
def test_a_repacked_store_is_pushed_and_cloned(grown, home, encrypted):
    key = home / "key.txt" if encrypted else None
    grown.repack()
    git(home / "hub.git", "init", "--bare")
    grown.add_remote("origin", str(home / "hub.git"), key=key)
    grown.push()
    with Store.clone(str(home / "hub.git"), home / "copy", key=key) as copy:
        assert every_object(copy.path) == every_object(grown.path)


def test_repair_takes_a_damaged_base_and_its_deltas_from_a_remote(grown, home):
    git(home / "hub.git", "init", "--bare")
    grown.add_remote("origin", str(home / "hub.git"))
    grown.push()
    grown.repack()
    objects = every_object(grown.path)
    damage(grown, min(set(bases(grown).values()) - set(bases(grown))))
    with Store(grown.path) as store:
        assert not store.verify().ok
        store.repair()
        assert_sound(store)
    assert every_object(grown.path) == objects


@pytest.mark.parametrize("auto", [True, False])
def test_the_api_repacks_by_itself_without_starting_a_process(store, due_early, auto):
    store.configure("repack.auto", auto)
    with mock.patch("lattice.system.background.start_in_background") as start:
        grow(store, 0, 3)
        assert not bases(store)
        grow(store, 3, 5)
    assert bool(bases(store)) == auto and not start.called


def test_hooks_start_one_repack_in_the_background(store, due_early):
    with mock.patch("lattice.system.background.start_in_background") as start:
        for count in range(1, 8):
            log = write(Path("s1.jsonl").absolute(), claude_log("s1", *TURNS[:count]))
            payload = {"hook_event_name": "Stop", "session_id": "s1", "transcript_path": str(log)}
            assert not answer("claude", json.dumps(payload).encode, store.path).warnings
    assert start.call_args_list == [mock.call(store.path, "repack", "--background")] and not bases(store)


def during_the_copy(action):
    """Runs `action` when a repack has copied the objects, and has yet to swap the packs."""
    copy = upkeep.copy_with_deltas
    return mock.patch.object(upkeep, "copy_with_deltas", lambda *arguments: (copy(*arguments), action()))


def test_writers_do_not_wait_for_a_repack(grown):
    with Store(grown.path, lock_timeout=0) as writer, during_the_copy(lambda: grow(writer, 8, 16)):
        assert grown.repack() > 0
    assert len(grown.log()) == 16
    assert_sound(grown)


def test_a_removal_stops_a_repack_which_brings_nothing_back(grown):
    say(grown, "s2", f"the word is {SECRET}")
    name = conversation_of(grown, SECRET)

    def forget():
        with Store(grown.path) as other:
            other.forget(name)

    def start_forgetting():
        thread.start()
        while (grown.path / "cache/repack.json").exists():
            thread.join(0.01)

    thread = threading.Thread(target=forget)
    with during_the_copy(start_forgetting), pytest.raises(StoreBusy):
        grown.repack()
    thread.join()
    assert not holds(grown.path, SECRET) and not list(grown.path.glob("objects/pack/tmp_*"))
    assert_sound(grown)


def test_a_repack_gives_up_if_plain_git_replaced_its_packs(grown):
    with during_the_copy(lambda: git(grown.path, "gc")), pytest.raises(StoreBusy):
        grown.repack()
    assert_sound(grown)


def test_a_pack_that_windows_keeps_open_stays_until_the_next_repack(grown, monkeypatch):
    monkeypatch.setattr(upkeep, "_PAUSE_SECONDS", 0)
    with mock.patch.object(upkeep, "files_of", side_effect=PermissionError):
        grown.repack()
    assert len(pack_files(grown)) == 2 * 9
    assert_sound(grown)
    grown.repack()
    assert len(pack_files(grown)) == 2 and bases(grown)


def test_a_kill_or_a_full_disk_at_any_step_loses_nothing(store, home):
    grow(store, 0, 3)
    objects, states = every_object(store.path), []
    original = shutil.copytree(store.path, home / "original")

    def copy(_):
        states.append(shutil.copytree(store.path, home / f"killed{len(states)}"))

    with before_each_step(store.path, copy):
        assert store.repack() > 0
    for number in range(len(states)):
        states.append(shutil.copytree(original, home / f"full{number}"))
        with Store(states[-1]) as full, before_each_step(full.path, FullDisk(number)), pytest.raises(OSError):
            full.repack()
    for path in states:
        with Store(path) as after:
            assert after.commit() is None and after.verify().ok and every_object(path) == objects
            assert not list(path.glob("objects/pack/tmp_*"))


def test_a_nearly_full_disk_is_left_to_the_hooks(store, due_early):
    with mock.patch("shutil.disk_usage", return_value=mock.Mock(free=100)):
        grow(store, 0, 6)
    assert not bases(store) and len(store.log()) == 6
    assert str(store.status().warnings).count("could not be repacked") == 1
