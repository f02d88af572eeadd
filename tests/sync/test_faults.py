"""Transfers that go wrong. Each must say why, and leave both sides sound."""

import os
import shutil
import signal
import subprocess
import sys

import pytest

from lattice import Store
from lattice.errors import Declined, InvalidArgument, RemoteAhead, StoreDamaged
from lattice.sync.remote import uploads
from tests.removal.faults import before_each_step
from tests.support import assert_sound, git, has, lattice, require_posix, say
from tests.sync.servers import free_port
from tests.sync.support import STATE, noise, objects, over, refs, tree

DIE_DURING = """
import os, signal, sys
from lattice import Store
task, call, *arguments = sys.argv[1:]
def progress(name, done, total):
    if name == task and (done > 3 or total == 1):
        os.kill(os.getpid(), signal.SIGKILL)
if call == "clone":
    Store.clone(*arguments, progress=progress)
else:
    getattr(Store(*arguments, progress=progress), call)()
"""


def kill_during(task, *arguments):
    require_posix("SIGKILL")
    done = subprocess.run([sys.executable, "-P", "-c", DIE_DURING, task, *map(str, arguments)], timeout=120)
    assert done.returncode == -signal.SIGKILL


def add_hook(hub, script):
    require_posix("a script as git's hook")
    (hub / "hooks").mkdir(exist_ok=True)
    (hub / "hooks/pre-receive").write_text(f"#!/bin/sh\n{script}\n")
    (hub / "hooks/pre-receive").chmod(0o700)


@over("path", "ssh")
def test_a_killed_push_and_a_killed_pull_change_nothing(machine, hub, url, any_key):
    laptop, desktop = machine("laptop", url, key=any_key), machine("desktop", url, key=any_key)
    say(laptop, "s", *noise(1, 20))
    kill_during("Sending", "push", laptop.path)
    assert refs(hub) == b""
    laptop.push()
    kill_during("Copying", "pull", desktop.path)
    assert refs(desktop.path) == b"" and objects(desktop.path) == set()
    desktop.pull()
    assert tree(desktop) == tree(laptop) and not list(desktop.path.rglob("tmp_*"))
    git(hub, "fsck", "--strict")


def test_a_killed_clone_leaves_no_store_and_can_be_repeated(machine, hub, home):
    laptop = machine("laptop", hub)
    say(laptop, "s", "hello")
    laptop.push()
    kill_during("Checking", "clone", hub, home / "clone")
    assert not (home / "clone/.lattice").exists()
    assert has(machine("clone", clone=hub), "hello")
    assert sorted(path.name for path in (home / "clone").iterdir()) == [".gitignore", ".lattice"]


def test_a_push_whose_answer_was_lost_is_found_done(machine, web):
    laptop = machine("laptop", f"{web.url}/hub.git")
    say(laptop, "s", "hello")
    web.alter_reply = lambda reply: b"" if b"unpack ok" in reply else reply
    assert laptop.push().changed
    assert not laptop.push().changed and laptop.status().remotes[0].ahead == 0


def test_a_connection_cut_midway(machine, hub, web, home):
    url = f"{web.url}/hub.git"
    laptop, desktop = machine("laptop", url), machine("desktop", url)
    say(laptop, "s", *noise(1, 20))

    def cut(data):
        return data[: len(data) // 2] if b"PACK" in data else data

    web.alter_request = cut
    with pytest.raises(Declined):
        laptop.push()
    assert refs(hub) == b""
    web.alter_request, web.alter_reply = bytes, cut
    laptop.push()
    for attempt in (desktop.pull, lambda: Store.clone(url, home / "new/clone")):
        with pytest.raises(Declined, match=r"Talking to .* failed"):
            attempt()
    assert objects(desktop.path) == set() and not (home / "new").exists()
    web.alter_reply = bytes
    desktop.pull()
    assert_sound(desktop)


def test_an_ssh_connection_cut_midway_is_a_failure_and_not_a_closed_pipe(machine, hub, ssh, monkeypatch):
    laptop = machine("laptop", f"hub:{hub}")
    say(laptop, "s", *noise(1, 200))
    cut = f"dd bs=1 count=3000 2>/dev/null | {os.environ['GIT_SSH_COMMAND']}"
    done = lattice("--store", laptop.path, "push", exits=1, GIT_SSH_COMMAND=cut)
    assert b"early EOF" in done.stderr and refs(hub) == b""
    assert laptop.push().changed


@pytest.mark.parametrize("first_push", [True, False])
@over("path", "http", "http without git")
def test_of_two_machines_pushing_at_once_one_is_told_to_pull(machine, hub, url, first_push, any_key):
    laptop, desktop = machine("laptop", url, key=any_key), machine("desktop", hub, key=any_key)
    if not first_push:
        say(laptop, "base", "common")
        laptop.push()
        desktop.pull()
    say(laptop, "a", "from the laptop")
    say(desktop, "b", "from the desktop")

    def overtake(task, done, total):
        if (task, done) == ("Sending", 0):
            desktop.push()

    with Store(laptop.path, progress=overtake) as slow, pytest.raises(RemoteAhead, match="same moment"):
        slow.push()
    assert not desktop.push().changed
    laptop.pull()
    laptop.push()
    desktop.pull()
    assert has(desktop, "from the laptop") and has(laptop, "from the desktop")
    git(hub, "fsck", "--strict")


def test_a_remote_that_rejects_the_push(machine, hub, url):
    laptop = machine("laptop", url)
    say(laptop, "s", "hello")
    add_hook(hub, "echo over quota >&2; exit 1")
    with pytest.raises(Declined, match="runs no hook" if url == str(hub) else "remote: over quota"):
        laptop.push()
    assert refs(hub) == b"" and laptop.status().remotes[0].ahead == 1


SETBACKS = {
    "every ref lost": lambda path: (path / "packed-refs").write_bytes(b""),
    "history wound back": lambda path: git(path, "update-ref", "refs/heads/main", "HEAD~1"),
    "the removals lost": lambda path: git(path, "update-ref", "-d", "refs/lattice/removals"),
    "the tags lost": lambda path: git(path, "update-ref", "-d", "refs/lattice/tags"),
}


@pytest.mark.parametrize("setback", SETBACKS)
def test_a_store_that_has_lost_what_it_pushed_gets_it_back_before_it_may_push(machine, hub, setback):
    laptop = machine("laptop", hub)
    say(laptop, "a", "the first")
    say(laptop, "b", "the second")
    laptop.tag("v1")
    laptop.redact("tangerine-4417")
    laptop.push()
    SETBACKS[setback](laptop.path)
    with pytest.raises(StoreDamaged, match="may be incomplete"):
        laptop.push()
    assert laptop.pull().changed
    say(laptop, "c", "the third")
    assert laptop.push().changed
    clone = machine("clone", clone=hub)
    assert len(clone.ls()) == 3 and clone.tags() and clone.put("tangerine-4417").redactions == 1


def test_a_pull_mends_a_store_without_its_file_of_refs(machine, hub):
    laptop = machine("laptop", hub)
    say(laptop, "a", "the first")
    laptop.push()
    (laptop.path / "packed-refs").unlink()
    assert laptop.pull().changed and len(laptop.ls()) == 1 and laptop.verify().ok


def test_a_locked_ref_is_named(machine, hub):
    laptop = machine("laptop", hub)
    say(laptop, "s", "hello")
    (hub / "refs/lattice").mkdir()
    (hub / f"{STATE}.lock").touch()
    with pytest.raises(Declined, match=r"store\.lock"):
        laptop.push()


def test_remotes_that_are_not_there(machine, web, ssh, home):
    (home / "folder").mkdir()
    subprocess.run(["git", "init", "-q", "--bare", "--object-format=sha256", home / "new.git"], check=True)
    causes = {
        f"{home}/nowhere": "does not exist",
        f"{home}/folder": "not a git repository",
        f"{home}/new.git": "objectformat",
        f"http://127.0.0.1:{free_port()}/hub.git": "cannot be reached",
        f"{web.url}/nowhere.git": "not found",
        f"ssh://127.0.0.1:{free_port()}/hub.git": "Connection refused",
        f"hub:{home}/nowhere": "does not appear to be a git repository",
    }
    laptop = machine("laptop")
    say(laptop, "s", "hello")
    for number, (url, cause) in enumerate(causes.items()):
        laptop.add_remote(f"r{number}", url)
        for call in (laptop.push, laptop.pull):
            with pytest.raises(Declined, match=cause):
                call(f"r{number}")
    assert list((home / "folder").iterdir()) == []
    assert_sound(laptop)


def test_clone_leaves_an_existing_store_and_folder_alone(machine, hub, home):
    laptop = machine("laptop")
    say(laptop, "s", "hello")
    with pytest.raises(InvalidArgument, match="exists already"):
        Store.clone(str(hub), home / "laptop")
    (home / "empty").mkdir()
    with pytest.raises(Declined):
        Store.clone(str(home / "nowhere"), home / "empty")
    assert has(laptop, "hello") and list((home / "empty").iterdir()) == []


@pytest.mark.parametrize("erases", [False, True])
def test_a_kill_at_any_step_of_a_push_leaves_before_or_after(machine, home, any_key, erases, monkeypatch):
    """A copy of the store and the remote is just what a kill at that moment would leave."""
    monkeypatch.setattr(uploads, "STEP_BYTES", 20_000)
    world, stills = home / "world", {}
    hub = world / "hub.git"
    subprocess.run(["git", "init", "-q", "--bare", hub], check=True)
    laptop = machine("world/laptop", hub, key=any_key)
    say(laptop, "a", "the door code is tangerine-4417")
    laptop.push()
    before = tree(laptop)
    say(laptop, "b", *noise(1, 25))
    if erases:
        laptop.redact("tangerine-4417")
    after = tree(laptop)
    shutil.rmtree(laptop.path / "cache")

    def photograph(_):
        records = tuple(path.read_bytes() for path in sorted(laptop.path.glob("remotes/origin.*")))
        key = refs(hub), records, len(list(hub.glob("objects/pack/pack-*")))
        if key not in stills:
            stills[key] = shutil.copytree(world, home / f"still-{len(stills)}")

    with before_each_step(world, photograph):
        laptop.push()
    assert len(stills) > 5
    for number, still in enumerate(stills.values()):
        shutil.rmtree(world)
        still.rename(world)
        for lock in hub.rglob("*.lock"):
            os.utime(lock, (0, 0))
        reader = machine(f"reader-{number}", clone=hub, key=any_key)
        assert tree(reader) in (before, after)
        with Store(laptop.path) as again:
            again.push()
        reader.pull(prune=True)
        assert tree(reader) == after and refs(hub).count(b"\n") == 1
        git(hub, "fsck", "--strict")
