import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lattice import Store, StoreBusy, StoreDamaged, StoreNotFound, StoreTooNew
from lattice.git.refs import MAIN, Refs
from lattice.git.repack import MAX_PACKS
from lattice.system.lock import locked
from tests.support import assert_sound, git, has, lattice, say

IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.com"]


def run_git(folder, *arguments, stdin=None):
    return subprocess.run(
        ["git", *IDENTITY, *map(str, arguments)], cwd=folder, input=stdin, check=True, capture_output=True
    ).stdout


def test_a_new_store_is_private_sound_and_has_no_snapshot(store):
    assert sys.platform == "win32" or store.path.stat().st_mode & 0o777 == 0o700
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


@pytest.mark.posix("symbolic links")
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


def test_the_lock_is_freed_when_its_holder_is_killed(store):
    script = "import time, lattice\nwith lattice.Store()._writing(): print(flush=True); time.sleep(60)"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(StoreBusy):
            Store(lock_timeout=0).commit()
        holder.kill()
    with locked(store.path / "write.flock", timeout=5):
        assert holder.returncode != 0


def test_small_packs_are_merged_and_plain_git_may_repack(store):
    for n in range(2 * MAX_PACKS):
        say(store, "s1", *(f"note {k}" for k in range(n + 1)))
    assert len(list(store.path.glob("objects/pack/*.pack"))) <= MAX_PACKS
    git(store.path, "gc", "--aggressive", "--prune=now")
    for n in range(MAX_PACKS + 1):
        say(store, f"later{n}", "after the repack")
    assert len(store.log()) == 3 * MAX_PACKS + 1 and has(store, "note 7", at="HEAD~20")
    assert_sound(store)


def test_a_folder_whose_name_begins_with_a_tilde_is_no_home_folder(store):
    failed = lattice("status", exits=2, LATTICE_DIR="~nobody-here/x")
    assert f"{Path('~nobody-here/x')} is not a lattice store" in failed.stderr.decode()
