"""A damaged file in `pending/` costs that entry, and nothing else."""

import pytest

from lattice.store.pending import Pending
from tests.support import assert_sound, claude_log, has, holds, long_output, write

LOG = long_output("api", "the door opens to marmalade-sky")
DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[:-9],
    "zeroed": lambda data: bytes(len(data)),
}


def damage(store, folder, name, how="cut"):
    path = store.path / "pending" / folder / name
    path.write_bytes(DAMAGE[how](path.read_bytes()))
    return path.read_bytes()


def set_aside(store):
    return [path.read_bytes() for path in Pending(store.path).set_aside.files()]


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize("folder", ["artifacts", "observations"])
def test_everything_else_is_saved(store, home, folder, how):
    lost, kept = store.put(LOG), store.put("the sound gecko")
    left = damage(store, folder, lost.artifact if folder == "artifacts" else lost.observation, how)
    assert has(store, "sound gecko")
    store.add(write(home / "s1.jsonl", claude_log("s1", "the new okapi")))
    store.gc()
    assert has(store, "new okapi") and store.raw(kept.observation) == b"the sound gecko"
    assert left in set_aside(store)
    assert "was moved to" in store.status().warnings[-1].message
    assert not store.search("gecko").warnings
    assert_sound(store)


def test_output_outlives_its_damaged_observation(store):
    result = store.put(LOG)
    damage(store, "observations", result.observation)
    store.commit()
    assert store.raw(result.artifact) == LOG.encode()


@pytest.mark.parametrize("is_set_aside", [False, True])
def test_a_second_put_mends_both_receipts(store, is_set_aside):
    first = store.put(LOG, call="a")
    damage(store, "artifacts", first.artifact)
    if is_set_aside:
        store.commit()
    second = store.put(LOG, call="b")
    assert store.raw(second.observation) == LOG.encode()
    store.commit()
    assert store.raw(first.observation) == LOG.encode()


def test_stray_files_and_broken_requests_stop_nothing(store):
    store.put("the sound gecko")
    store.add_later("absent.jsonl")
    pending = store.path / "pending"
    (pending / "observations" / "folder").mkdir()
    (pending / "artifacts" / ".DS_Store").write_bytes(b"\0")
    (pending / "imports" / "long").write_bytes(b"/" + b"x" * 5000)
    assert store.commit() and has(store, "sound gecko")
    assert len(Pending(store.path).set_aside.files()) == 3


def test_redact_reaches_what_was_set_aside(store):
    damage(store, "artifacts", store.put(LOG).artifact)
    store.put("say marmalade-sky")
    store.commit()
    store.redact("marmalade-sky")
    assert not holds(store.path, "marmalade-sky")


def test_forget_reaches_what_was_set_aside(store, home):
    damage(store, "artifacts", store.put(LOG, session="s1").artifact)
    store.add(write(home / "s1.jsonl", claude_log("s1", "the salaries")))
    assert holds(store.path, "marmalade-sky")
    store.forget(store.ls()[0].id)
    assert not holds(store.path, "marmalade-sky")
