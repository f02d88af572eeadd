"""Large artifacts and records are stored in parts. The limits are lowered, so that the data stays small."""

import pytest

from lattice import Store
from lattice.store import parts
from tests.support import assert_sound, git, has, holds, long_output, say
from tests.sync.support import flip, loosen, tree

LIMIT = 20_000
SECRET = "Walnut" + "Harbour7731"
LARGE = long_output("build", middle=f"the okapi knows {SECRET}")


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(parts, "MAX_BLOB_BYTES", LIMIT)
    monkeypatch.setattr(parts, "PART_BYTES", LIMIT // 4)


def largest_blob(store):
    rows = git(store.path, "cat-file", "--batch-all-objects", "--batch-check=%(objectsize)")
    return max(map(int, rows.split()))


def formats(store):
    return [int(git(store.path, "show", f"{snapshot.commit}:format")) for snapshot in store.log()]


def fill(store, call="one"):
    artifact = store.put(LARGE, call=call).artifact
    return artifact, say(store, "s", "look at this", LARGE)


def fill_as_release_one(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(parts, "MAX_BLOB_BYTES", 1 << 40)
        return fill(store)


def test_an_artifact_in_parts_comes_back_whole(store):
    say(store, "s", "hello")
    artifact = store.put(LARGE).artifact
    store.commit()
    assert largest_blob(store) <= LIMIT and formats(store) == [2, 1]
    assert store.raw(artifact) == LARGE.encode() and has(store, "okapi knows")
    assert store.diff().artifacts.added == [artifact]
    assert_sound(store)
    store.forget(artifact)
    assert not holds(store.path, "okapi")


def test_a_record_in_parts_is_searched_exported_and_cloned(store, home):
    say(store, "s", "look at this", LARGE)
    log = say(store, "s", "look at this", LARGE, "and one more line")
    assert largest_blob(store) <= LIMIT and formats(store) == [2, 2]
    with Store.clone(str(store.path), home / "clone") as clone:
        hit = clone.search("okapi knows", phrase=True).results[0]
        assert b"".join(clone.export(hit.conversation)) == log.read_bytes()
        assert_sound(clone)


def test_a_secret_is_redacted_from_parts(store):
    fill(store)
    say(store, "later", "something else")
    store.redact(SECRET)
    assert largest_blob(store) <= LIMIT and has(store, "okapi knows") and not holds(store.path, SECRET)
    assert_sound(store)


def test_what_was_stored_whole_stays_whole_and_in_format_one(store, monkeypatch):
    artifact, _ = fill_as_release_one(store, monkeypatch)
    say(store, "later", "something else")
    assert store.raw(artifact) == LARGE.encode()
    store.redact(SECRET)
    assert formats(store) == [1, 1] and has(store, "okapi knows") and not holds(store.path, SECRET)
    assert_sound(store)


def test_whole_and_parted_copies_merge_alike_in_either_order(home, monkeypatch):
    with Store.init(home / "old") as old, Store.init(home / "new") as new:
        artifact, _ = fill_as_release_one(old, monkeypatch)
        fill(new, call="two")
        with Store.clone(str(old.path), home / "copy") as copy:
            for store, other in ((copy, new), (new, old)):
                store.add_remote("other", str(other.path))
                store.pull("other")
                assert store.raw(artifact) == LARGE.encode()
                assert_sound(store)
            assert tree(copy) == tree(new)


def test_a_damaged_part_is_found_and_mended(store):
    artifact = store.put(LARGE).artifact
    store.commit()
    flip(loosen(store.path)(f"HEAD:artifacts/{'/'.join(artifact[:3])}/{artifact}/000002"))
    with Store(store.path) as reopened:
        assert not reopened.verify().ok
        reopened.put(LARGE)
        reopened.commit()
        assert reopened.raw(artifact) == LARGE.encode()
