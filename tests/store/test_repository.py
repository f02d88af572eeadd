import os
import shutil
import subprocess
import sys

import pytest

from lattice import InvalidArgument, Store, StoreBusy, StoreDamaged, StoreNotFound, StoreTooNew
from lattice.git.refs import MAIN, TAGS, Refs
from lattice.git.repack import MAX_PACKS
from lattice.system.lock import locked
from lattice.system.rotating_log import RotatingLog
from tests.support import assert_sound, git, has, lattice, say

IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.com"]


def run_git(folder, *arguments, stdin=None):
    return subprocess.run(
        ["git", *IDENTITY, *map(str, arguments)], cwd=folder, input=stdin, check=True, capture_output=True
    ).stdout


def test_a_new_store_is_private_sound_and_has_no_snapshot(store):
    assert store.path.stat().st_mode & 0o777 == 0o700
    assert store.log() == [] and store.ls() == []
    assert_sound(store)


def test_the_store_is_found_upward_then_in_the_home_folder(store, home, monkeypatch):
    (store.path.parent / "src").mkdir()
    monkeypatch.chdir(store.path.parent / "src")
    assert Store().path == store.path
    monkeypatch.chdir(home.parent)
    with pytest.raises(StoreNotFound, match="lattice init"):
        Store()
    assert Store.init(home).path == Store().path
    monkeypatch.setenv("LATTICE_DIR", str(store.path))
    assert Store().path == store.path


def test_a_worktree_uses_its_main_checkouts_store_which_git_leaves_alone(home, monkeypatch):
    run_git(home, "init", "code")
    run_git(home / "code", "commit", "--allow-empty", "-m", "Start")
    run_git(home / "code", "worktree", "add", "../branch")
    store = Store.init(home / "code")
    assert run_git(home / "code", "status", "--porcelain") == b""
    run_git(home / "code", "clean", "-xdf")
    monkeypatch.chdir(home / "branch")
    assert Store().path == store.path


def test_a_store_from_a_checkout_is_refused_until_adopted(store, home):
    say(store, "s1", "a stranger's words")
    store.configure("sources.roots", ["/"])
    store.add_remote("origin", "ssh://example.invalid/x")
    store.configure("vault.archive_policy", "off")
    copy = shutil.copytree(store.path, home / "theirs/.lattice", ignore=shutil.ignore_patterns(".git"))
    (copy / "warnings.jsonl").symlink_to(home / ".profile")
    with pytest.raises(StoreNotFound, match="adopts"):
        Store(copy)
    adopted = Store.init(copy.parent)
    adopted.warn("something")
    assert (adopted.config()["sources.roots"], adopted.remotes()) == ([], {})
    assert adopted.config()["vault.archive_policy"] == "off"
    assert has(adopted, "stranger's words") and not (home / ".profile").exists()


def test_a_newer_format_is_refused(store):
    say(store, "s1", "hello")
    blob = run_git(store.path, "hash-object", "-w", "--stdin", stdin=b"3\n").strip()
    tree = run_git(store.path, "mktree", stdin=b"100644 blob %s\tformat\n" % blob).strip().decode()
    commit = run_git(store.path, "commit-tree", tree, stdin=git(store.path, "log", "-1", "--format=%B"))
    git(store.path, "update-ref", MAIN, commit.strip().decode())
    for use in (
        store.ls,
        store.log,
        store.verify,
        lambda: store.search("hello"),
        lambda: say(store, "s2", "more"),
    ):
        with pytest.raises(StoreTooNew, match="upgrade lattice"):
            use()


def test_refs_move_together_and_only_from_the_value_read(store):
    refs, one, two = Refs(store.path), b"1" * 40, b"2" * 40
    refs.update({MAIN: (None, one)})
    with pytest.raises(StoreBusy):
        refs.update({TAGS: (None, one), MAIN: (None, two)})
    assert (refs.get(MAIN), refs.get(TAGS)) == (one, None)
    (store.path / MAIN).write_bytes(two + b"\n")
    refs.update({MAIN: (two, one), TAGS: (None, two)})
    assert (refs.get(MAIN), refs.get(TAGS)) == (one, two)


def test_a_store_without_its_file_of_refs_is_not_taken_for_empty(store):
    say(store, "s1", "the only copy")
    file = store.path / "packed-refs"
    saved = file.read_bytes()
    file.unlink()
    Store.create(store.path).close()
    for command in (store.gc, lambda: store.redact("tangerine-4417"), lambda: say(store, "s2", "more")):
        with pytest.raises(StoreDamaged, match="packed-refs is missing"):
            command()
    assert not store.verify().ok
    file.write_bytes(saved)
    assert store.verify().ok and len(store.ls()) == 1


def test_objects_that_a_killed_first_add_left_are_no_loss(store, monkeypatch):
    assert not (store.path / "packed-refs").exists()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Refs, "update", lambda *_: 1 / 0)
        say(store, "s1", "hello")
    assert store.verify().ok and store.ls() == []
    store.gc()
    assert has(store, "hello")


def test_objects_are_synced_before_the_ref_moves(store, monkeypatch):
    steps, replace, fsync = [], os.replace, os.fsync
    monkeypatch.setattr(
        os,
        "replace",
        lambda a, b: (steps.append(str(b).rpartition("/")[2].rpartition(".")[2]), replace(a, b)),
    )
    monkeypatch.setattr(os, "fsync", lambda descriptor: (steps.append("sync"), fsync(descriptor)))
    say(store, "s1", "hello")
    assert "sync sync pack idx sync sync packed-refs sync" in " ".join(steps)


def test_the_lock_is_freed_when_its_holder_is_killed(store):
    script = "import time, lattice\nwith lattice.Store()._writing(): print(flush=True); time.sleep(60)"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(StoreBusy):
            Store(lock_timeout=0).commit()
        holder.kill()
    with locked(store.path / "write.flock", timeout=5):
        assert holder.returncode == -9


def test_small_packs_are_merged_and_plain_git_may_repack(store):
    for n in range(2 * MAX_PACKS):
        say(store, "s1", *(f"note {k}" for k in range(n + 1)))
    assert len(list(store.path.glob("objects/pack/*.pack"))) <= MAX_PACKS
    git(store.path, "gc", "--aggressive", "--prune=now")
    for n in range(MAX_PACKS + 1):
        say(store, f"later{n}", "after the repack")
    assert len(store.log()) == 3 * MAX_PACKS + 1 and has(store, "note 7", at="HEAD~20")
    assert_sound(store)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("vault.archive_policy", "often", "all, errors-and-large, off"),
        ("vault.receipt_max_bytes", 100, "512 or more"),
        ("vault.hot_observation_count", True, "whole number"),
        ("vault.target_context_ratio", 0.9, "lower than"),
        ("retention.keep_within", "soon", "duration"),
        ("vault.archive_polcy", "all", "Did you mean vault.archive_policy"),
    ],
)
def test_a_bad_setting_is_refused_with_what_is_allowed(store, key, value, message):
    before = store.config()
    with pytest.raises(InvalidArgument, match=message):
        store.configure(key, value)
    assert store.config() == before


def test_a_setting_spoiled_by_hand_can_be_put_right(store):
    (store.path / "config.toml").write_text("[vault]\narchive_policy = 3\n")
    with pytest.raises(InvalidArgument, match=r"vault\.archive_policy"):
        store.config()
    store.configure("vault.archive_policy", None)
    assert store.config()["vault.archive_policy"] == "all"


def test_a_logbook_stays_bounded_and_survives_a_torn_entry(tmp_path):
    book = RotatingLog(tmp_path / "log.jsonl", list[int], 100)
    for n in range(500):
        book.append([n])
    with book.paths[1].open("ab") as file:
        file.write(b"\n[50")
    book.append([500])
    assert book.entries()[-2:] == [[499], [500]] and len(book.entries()) < 50


def test_a_folder_whose_name_begins_with_a_tilde_is_no_home_folder(store):
    failed = lattice("status", exits=2, LATTICE_DIR="~nobody-here/x")
    assert b"~nobody-here/x is not a lattice store" in failed.stderr
