"""Encrypted remotes: what the host sees, what travels, and what is refused."""

import re
import subprocess
from pathlib import Path

import pyrage
import pytest

from lattice import Store
from lattice.errors import Declined, InvalidArgument, RemoteAhead
from lattice.sync.remote import encrypted
from lattice.sync.remote.keys import Key
from tests.support import ROOT, assert_sound, git, has, holds, long_output, say
from tests.sync.servers import program
from tests.sync.support import STATE, feed, noise, objects, over, refs, tree
from tests.sync.test_bad_remotes import Forger

SECRET = "Marmot" + "Lantern8812"


def segments(hub):
    return git(hub, "ls-tree", "--object-only", f"{STATE}:segments").split()


def decrypted(hub, key, into):
    """A repository with all that the segments which can be reached hold."""
    git(into, "init", "-q", "--bare")
    for row in git(hub, "rev-list", "--objects", "--all").splitlines():
        if b" segments/" in row:
            feed(
                into,
                Key(key).decrypt(git(hub, "cat-file", "blob", row[:40].decode())),
                "index-pack",
                "--stdin",
            )
    return into


@pytest.fixture
def laptop(machine, hub, key):
    store = machine("laptop", hub, key=key)
    say(store, "first", f"the ledger knows {SECRET}")
    store.push()
    return store


def test_machines_converge_and_the_host_reads_nothing(machine, hub, url, key):
    laptop, desktop = machine("laptop", url, key=key), machine("desktop", url, key=key)
    say(laptop, "a", "the ledger outgrew one disk")
    artifact = laptop.put(long_output("build")).artifact
    laptop.push()
    say(desktop, "b", "a reply from afar")
    desktop.tag("before-launch")
    with pytest.raises(RemoteAhead):
        desktop.push()
    desktop.pull()
    desktop.push()
    laptop.pull()
    clone = machine("clone", clone=url, key=key)
    assert (
        tree(laptop) == tree(desktop) == tree(clone) and clone.raw(artifact) == long_output("build").encode()
    )
    assert [tag.name for tag in clone.tags()] == ["before-launch"]
    assert not any(holds(hub, text) for text in ("outgrew", "before-launch", "laptop", artifact))
    assert not objects(hub) & objects(clone.path) and not holds(clone.path, "AGE-SECRET-KEY")
    assert_sound(clone)
    git(hub, "fsck", "--strict")


def test_no_id_of_the_store_goes_over_the_wire(machine, web, key):
    heard = bytearray()
    web.alter_request = lambda body: heard.extend(body) or body
    laptop, desktop = (machine(name, f"{web.url}/hub.git", key=key) for name in ("laptop", "desktop"))
    for number, store in enumerate([laptop, desktop] * 2):
        say(store, f"s{number}", "hello")
        store.pull()
        store.push()
    assert b"have " in heard and [name for name in objects(desktop.path) if name in heard] == []


@over("path", "http", "http without git")
def test_a_small_change_is_a_small_transfer(machine, url, key, home):
    git(home / "plain.git", "init", "-q", "--bare")
    laptop = machine("laptop", url, key=key)
    laptop.add_remote("plain", str(home / "plain.git"))
    say(laptop, "long", *noise(1, 300))
    whole = laptop.push().bytes
    laptop.push("plain")
    desktop = machine("desktop", clone=url, key=key)
    say(laptop, "short", "one more turn")
    assert laptop.push().bytes < laptop.push("plain").bytes + 4096
    assert 0 < desktop.pull().bytes < whole / 10 and has(desktop, "one more turn")
    assert desktop.pull().bytes == desktop.push().bytes == 0


@over("path", "http")
def test_small_segments_are_merged_without_touching_the_large(machine, hub, url, key, monkeypatch):
    monkeypatch.setattr(encrypted, "MAX_SMALL_SEGMENTS", 3)
    laptop = machine("laptop", url, key=key)
    say(laptop, "long", *noise(1, 300))
    whole = laptop.push().bytes
    desktop, counts = machine("desktop", clone=url, key=key), []
    for number in range(5):
        say(laptop, f"s{number}", f"note {number}")
        assert laptop.push().bytes < whole / 4
        counts.append(len(segments(hub)))
        if number in (1, 4):
            assert desktop.pull().bytes < whole / 4
    assert counts == [2, 3, 4, 2, 3]
    assert git(hub, "rev-list", "--objects", "--all").count(b" segments/") == 3
    assert tree(desktop) == tree(machine("clone", clone=url, key=key)) == tree(laptop)


@pytest.mark.parametrize("erasure", ["forget", "redact"])
@over("path", "http")
def test_an_erasure_replaces_every_segment(machine, hub, url, key, home, laptop, erasure):
    desktop = machine("desktop", clone=url, key=key)
    assert holds(decrypted(hub, key, home / "before"), SECRET)
    say(desktop, "second", "this one stays")
    if erasure == "forget":
        desktop.forget(desktop.search("ledger").results[0].conversation)
    else:
        desktop.redact(SECRET)
    desktop.push()
    assert not holds(decrypted(hub, key, home / "after"), SECRET)
    laptop.pull(prune=True)
    assert has(laptop, "this one stays") and not holds(laptop.path, SECRET)


def test_an_expiry_replaces_the_segments_only_once_much_has_gone(
    machine, hub, key, home, laptop, monkeypatch
):
    say(laptop, "long", *noise(1, 100))
    laptop.put("the old output " + " ".join(noise(2, 200)))
    say(laptop, "last", "hello")
    whole, before = laptop.push().bytes, segments(hub)
    laptop.gc(keep_last=1)
    assert laptop.push().bytes < whole / 10 and segments(hub)[:-1] == before
    assert tree(machine("clone", clone=hub, key=key)) == tree(laptop)
    monkeypatch.setenv("LATTICE_NOW", "2099-01-01T00:00:00Z")
    assert laptop.gc().artifacts_removed
    laptop.push()
    assert not holds(decrypted(hub, key, home / "after"), "the old output")


@over("http")
def test_what_a_machine_has_deleted_is_read_again_from_old_segments(machine, url, key, laptop):
    desktop = machine("desktop", clone=url, key=key)
    desktop.redact(SECRET)
    say(laptop, "second", "a later turn")
    laptop.push()
    desktop.pull()
    assert has(desktop, "a later turn") and not holds(desktop.path, SECRET)
    assert_sound(desktop)


def test_a_damaged_store_is_repaired_through_it(machine, hub, key, laptop):
    for path in [*laptop.path.glob("objects/pack/*"), *laptop.path.glob("config*.toml")]:
        path.unlink()
    with Store(laptop.path) as damaged:
        damaged.repair()
        assert has(damaged, "the ledger") and damaged.setting("keys.origin") == str(key)
        assert_sound(damaged)


def blob(forger, path):
    return git(forger.hub, "cat-file", "blob", f"{STATE}:{path}")


def forged_manifest(forger, key):
    """What someone can make who knows the public key and has guessed the rest."""
    plain = Key(key).decrypt(blob(forger, "manifest")).replace(b'"counter":2', b'"counter":9')
    public = pyrage.x25519.Recipient.from_str(re.search(r"age1\w+", key.read_text())[0])
    forger.in_state("manifest", pyrage.encrypt(plain, [public]))


def plain_store(forger, key):
    git(forger.hub, "update-ref", "-d", STATE)
    with Store.init(key.with_name("stranger")) as stranger:
        say(stranger, "planted", "planted by the host")
        stranger.add_remote("origin", str(forger.hub))
        stranger.push()


def another_store(forger, key):
    git(forger.hub, "update-ref", "-d", STATE)
    with Store.init(key.with_name("other")) as other:
        other.add_remote("origin", str(forger.hub), key=key)
        for number in range(4):
            say(other, f"s{number}", "another project")
            other.push()


TAMPERING = {
    "wound back": (lambda f, _: git(f.hub, "update-ref", STATE, "refs/first"), "wound back"),
    "emptied": (lambda f, _: git(f.hub, "update-ref", "-d", STATE), "is empty"),
    "a cut manifest": (lambda f, _: f.in_state("manifest", blob(f, "manifest")[:-9]), "cut short"),
    "a forged manifest": (forged_manifest, "not written with the key"),
    "a cut segment": (lambda f, _: f.in_state("segments/000001", blob(f, "segments/000001")[:-9]), "damaged"),
    "a repeated segment": (lambda f, _: f.in_state("segments/000001", blob(f, "segments/000000")), "damaged"),
    "a plain store": (plain_store, "not encrypted"),
    "another store with the same key": (another_store, "not the one"),
}


@pytest.mark.parametrize("tampering", TAMPERING)
def test_a_remote_that_was_tampered_with_is_refused(hub, key, laptop, tampering):
    git(hub, "update-ref", "refs/first", STATE)
    say(laptop, "second", "a later turn")
    laptop.push()
    tamper, words = TAMPERING[tampering]
    tamper(Forger(hub), key)
    say(laptop, "third", "not pushed yet")

    def everything():
        records = [path.read_bytes() for path in sorted(laptop.path.glob("remotes/*"))]
        return refs(laptop.path), objects(laptop.path), records, refs(hub), objects(hub)

    before = everything()
    for attempt in (laptop.pull, laptop.push):
        with pytest.raises(Declined, match=words) as refusal:
            attempt()
        assert not isinstance(refusal.value, RemoteAhead) and everything() == before


def test_a_remote_restored_from_a_backup_is_taken_once_it_is_added_again(machine, hub, key, laptop):
    backup = git(hub, "rev-parse", STATE).decode().strip()
    say(laptop, "second", "a later turn")
    laptop.push()
    git(hub, "update-ref", STATE, backup)
    laptop.remove_remote("origin")
    laptop.add_remote("origin", str(hub), key=key)
    laptop.pull()
    laptop.push()
    assert has(machine("clone", clone=hub, key=key), "a later turn")


def test_a_wrong_or_missing_key_changes_nothing(machine, hub, key, laptop, home):
    before = refs(hub), objects(hub)
    wrong, keyless = machine("wrong", hub, key=home / "other.key"), machine("keyless", hub)
    for store in (wrong, keyless, laptop):
        say(store, "own", "must stay here")
    key.write_bytes((home / "other.key").read_bytes())
    for attempt in (wrong.pull, wrong.push, laptop.pull, laptop.push):
        with pytest.raises(InvalidArgument, match="does not open"):
            attempt()
    for attempt in (keyless.pull, lambda: Store.clone(str(hub), home / "clone")):
        with pytest.raises(InvalidArgument, match="--key"):
            attempt()
    with pytest.raises(RemoteAhead):
        keyless.push()
    key.unlink()
    for attempt in (laptop.push, lambda: Store.clone(str(hub), home / "clone", key=key)):
        with pytest.raises(InvalidArgument, match="cannot be read"):
            attempt()
    assert (refs(hub), objects(hub)) == before and not (home / "clone").exists() and not key.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_key_is_read_as_people_save_it(machine, hub, key, laptop, encoding):
    key.write_bytes(f"\n# mine\n{key.read_text().lower()}  ".replace("\n", "\r\n").encode(encoding))
    assert has(machine("clone", clone=hub, key=key), "the ledger")


def test_keys_that_cannot_serve(store, hub, key, home):
    identities = [str(pyrage.x25519.Identity.generate()) for _ in range(2)]
    causes = {"": "no age", "\n".join(identities): "several", identities[0][:-3]: "cut short"}
    for text, cause in causes.items():
        key.write_text(text)
        with pytest.raises(InvalidArgument, match=cause) as refusal:
            store.add_remote("origin", str(hub), key=key)
        assert identities[0][20:40] not in str(refusal.value) and key.read_text() == text
    subprocess.run(["git", "init", "-q"], check=True)
    for path, cause in (
        (store.path / "my.key", "in the store"),
        (store.path.with_name("my.key"), "checkout"),
    ):
        with pytest.raises(InvalidArgument, match=cause):
            store.add_remote("origin", str(hub), key=path)
        assert not path.exists()
    assert store.remotes() == {}


@pytest.mark.posix("a POSIX shell")
def test_the_documented_script_recovers_the_store_with_age_and_git(machine, hub, key, laptop, home):
    folder = Path(program("age")).parent
    laptop.tag("v1")
    say(laptop, "second", "a later turn")
    laptop.push()
    script = re.search(r"(?s)```bash\n(.*?)```", (ROOT / "docs/encryption.md").read_text(encoding="utf-8"))[1]
    path = f"{folder}:{Path(program('git')).parent}:/usr/bin:/bin"
    subprocess.run(["sh", "-c", script, "recover", hub, key], env={"PATH": path, "HOME": home}, check=True)
    git(home / "recovered.git", "fsck", "--strict")
    recovered = machine("clone", clone=home / "recovered.git")
    assert tree(recovered) == tree(laptop) and [tag.name for tag in recovered.tags()] == ["v1"]
