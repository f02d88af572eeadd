"""`pull` notices damage to its own store, and mends it from the remote."""

import zlib
from contextlib import closing

import pytest

from lattice import Store
from lattice.errors import StoreDamaged
from lattice.git.entries import BLOB, encode_entry
from lattice.git.objects import Objects
from lattice.git.packs import PackFile
from lattice.git.repack import MAX_PACKS, repack
from lattice.sync import damage
from lattice.system.files import remove_file
from tests.support import assert_sound, git, has, holds, say
from tests.sync.support import flip, loosen, noise, objects, over, packs


def chunk(store):
    rows = git(store.path, "ls-tree", "-r", "-l", "HEAD", "conversations").splitlines()
    return max((row.split() for row in rows), key=lambda row: int(row[3]))[2]


def delete(pack):
    pack.unlink()
    pack.with_suffix(".idx").unlink()


def repack_without(store, name):
    keep = objects(store.path) - {name}
    with closing(Objects(store.path / "objects")) as found:
        repack(found, keep)


def pack_the_wrong_bytes(store):
    name = chunk(store)
    repack_without(store, name)
    with closing(Objects(store.path / "objects")) as found, found.writing() as pack:
        pack.append(name, encode_entry(BLOB, b"wrong"))
        pack.finish()


def overwrite_loose(store):
    path = loosen(store.path)(chunk(store).decode())
    remove_file(path)
    path.write_bytes(zlib.compress(b"blob 5\0wrong"))


DAMAGE = {
    "a flipped byte": lambda store: flip(packs(store.path)[0]),
    "a flipped index": lambda store: flip(packs(store.path)[0].with_suffix(".idx"), 0.7),
    "an empty index": lambda store: packs(store.path)[0].with_suffix(".idx").write_bytes(b""),
    "a cut pack": lambda store: packs(store.path)[0].write_bytes(packs(store.path)[0].read_bytes()[:500]),
    "a pack without its index": lambda store: packs(store.path)[0].with_suffix(".idx").unlink(),
    "an index without its pack": lambda store: packs(store.path)[0].unlink(),
    "every pack lost": lambda store: [delete(pack) for pack in packs(store.path)],
    "one object lost": lambda store: repack_without(store, chunk(store)),
    "the tags lost": lambda store: remove_file(loosen(store.path)("refs/lattice/tags:created")),
    "the tags' pack cut": lambda store: packs(store.path)[-1].write_bytes(b"PACK"),
    "the wrong bytes packed": pack_the_wrong_bytes,
    "the wrong bytes loose": overwrite_loose,
}


def filled(machine, url):
    store = machine("laptop", url)
    say(store, "old", "the precious words", *noise(1, 10))
    say(store, "new", "later words")
    store.tag("v1")
    store.push()
    assert not store.pull().repaired
    return store


def assert_mended(path):
    with Store(path) as store:
        assert not store.verify().ok
        assert store.pull().repaired
        assert_sound(store)
        assert has(store, "precious words") and [tag.name for tag in store.tags()] == ["v1"]
        assert not store.pull().repaired


@pytest.mark.parametrize("kind", DAMAGE)
def test_each_kind_of_damage_is_mended(machine, hub, kind):
    store = filled(machine, hub)
    store.close()
    DAMAGE[kind](store)
    assert_mended(store.path)


@over("http")
def test_from_a_server_and_sparing_what_was_never_pushed(machine, url):
    store = filled(machine, url)
    say(store, "unpushed", "only here")
    flip(packs(store.path)[0])
    assert_mended(store.path)
    assert has(store, "only here")


def test_an_old_object_lost_is_not_hidden_by_new_ones(machine, hub):
    store = filled(machine, hub)
    say(store, "newer", "newer words")
    repack_without(store, chunk(store))
    assert_mended(store.path)


def test_rot_that_leaves_no_trace_is_found_within_a_day(machine, hub, monkeypatch):
    monkeypatch.setattr(damage, "_file_stat", lambda path: [])
    monkeypatch.setenv("LATTICE_NOW", "2026-05-01T10:00:00Z")
    store = filled(machine, hub)
    flip(packs(store.path)[0])
    monkeypatch.setenv("LATTICE_NOW", "2026-05-02T10:00:00Z")
    assert_mended(store.path)


def test_an_ordinary_pull_reads_no_old_pack_and_walks_no_old_tree(machine, hub, monkeypatch):
    store = machine("laptop", hub)
    say(store, "old", *noise(1, 150))
    store.pull()
    old, read, walked = packs(store.path)[0], [], []
    for number in range(MAX_PACKS + 1):
        say(store, f"s{number}", f"note {number}")
    is_intact, reachable = PackFile.is_intact, damage.reachable
    monkeypatch.setattr(PackFile, "is_intact", lambda pack: read.append(pack.path) or is_intact(pack))
    monkeypatch.setattr(damage, "reachable", lambda *arguments: walked.extend(reachable(*arguments)) or [])
    assert not store.pull().repaired
    assert read and old.exists() and old not in read and walked == []


def test_damage_that_the_remote_cannot_mend_is_reported_and_left(machine, hub):
    store = filled(machine, hub)
    say(store, "unpushed", *noise(2, 40))
    flip(damaged := packs(store.path)[0])
    before = damaged.read_bytes()
    with pytest.raises(StoreDamaged, match="no sound copy of 1 object"):
        store.pull()
    assert damaged.read_bytes() == before


def test_a_repair_brings_back_nothing_that_was_removed(machine, hub):
    store = filled(machine, hub)
    say(store, "oops", "the embarrassing platypus")
    store.push()
    store.forget(store.search("platypus").results[0].conversation)
    repack_without(store, chunk(store))
    assert_mended(store.path)
    assert not holds(store.path, "platypus")
