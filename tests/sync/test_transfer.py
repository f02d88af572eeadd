"""Push, pull and clone when all goes well."""

import subprocess

import pytest

from lattice import Store
from lattice.errors import Declined, InvalidArgument
from lattice.git.repack import MAX_PACKS
from tests.support import assert_sound, git, has, holds, long_output, say
from tests.sync.support import STATE, noise, objects, over, packs, refs, tree


def test_two_machines_converge(machine, hub, url):
    laptop, desktop = machine("laptop", url), machine("desktop", url)
    say(laptop, "shared", "common start", "the laptop's ending")
    artifact = laptop.put(long_output("build")).artifact
    say(desktop, "shared", "common start", "the desktop's ending")
    desktop.tag("v1")
    assert laptop.push().snapshots_sent == 2
    with pytest.raises(Declined, match="lattice pull"):
        desktop.push()
    report = desktop.pull()
    assert (report.merged, report.snapshots_received, report.artifacts_added) == (True, 2, 1)
    assert desktop.push().snapshots_sent == 2
    assert not laptop.pull().merged
    clone = machine("clone", clone=url)
    assert tree(laptop) == tree(desktop) == tree(clone)
    assert has(clone, "laptop's ending") and has(clone, "desktop's ending")
    assert clone.raw(artifact) == long_output("build").encode()
    assert [tag.name for tag in clone.tags()] == ["v1"]
    assert_sound(clone)
    assert git(clone.path, "fsck", "--unreachable") == b""
    git(hub, "fsck", "--strict")


@over("path", "http")
def test_only_what_is_missing_travels(machine, url):
    laptop, texts = machine("laptop", url), noise(1, 800)
    say(laptop, "long", *texts)
    whole = laptop.push().bytes
    desktop = machine("desktop", clone=url)
    assert laptop.push().bytes == desktop.pull().bytes == 0
    say(laptop, "long", *texts, "one more line")
    say(laptop, "long", *texts[:-1], "a rewritten ending")
    say(desktop, "own", "so that the desktop is ahead too")
    assert 0 < laptop.push().bytes < whole / 3
    # A git server compares trees path by path, and so sends a log that has grown whole.
    assert 0 < desktop.pull().bytes < (whole * 1.1 if "://" in url else whole / 3)
    assert 0 < desktop.push().bytes < whole / 20
    assert has(desktop, "one more line") and has(desktop, "a rewritten ending")
    assert_sound(desktop)


@over("path", "ssh")
def test_a_push_after_a_rewrite_replaces_history_without_sending_it_all_again(machine, hub, url):
    laptop = machine("laptop", url)
    say(laptop, "long", *noise(2, 200))
    say(laptop, "short", "the embarrassing platypus")
    say(laptop, "last", "an innocent remark")
    whole = laptop.push().bytes
    desktop = machine("desktop", clone=url)
    laptop.forget(laptop.search("platypus").results[0].conversation)
    laptop.gc(keep_last=1)
    report = laptop.push()
    assert report.rewritten and report.bytes < whole / 5
    git(hub, "gc", "-q", "--prune=now")
    git(hub, "fsck", "--strict")
    assert not holds(hub, "platypus") and refs(hub).count(b"\n") == 1
    assert desktop.pull(prune=True).erased == 1
    assert has(desktop, "innocent remark") and not holds(desktop.path, "platypus")


@over("path", "http")
def test_stores_and_remotes_that_git_has_repacked_keep_working(machine, hub, url):
    laptop, texts = machine("laptop", url), noise(3, 12)
    for count in range(8, 12):
        say(laptop, "growing", *texts[:count])
    git(laptop.path, "gc", "-q", "--aggressive")
    laptop.push()
    git(hub, "gc", "-q", "--aggressive")
    assert b"chain length" in git(hub, "verify-pack", "-s", packs(hub)[0])
    desktop = machine("desktop", clone=url)
    git(desktop.path, "gc", "-q")
    say(laptop, "growing", *texts, "after the repack")
    laptop.push()
    assert not desktop.pull().repaired
    assert tree(desktop) == tree(laptop) and has(desktop, "after the repack")
    assert_sound(desktop)


@over("path", "http")
def test_nothing_else_on_the_remote_is_touched(machine, hub, url, home):
    identity = ["-c", "user.name=t", "-c", "user.email=t@localhost"]
    commit = git(hub, *identity, "commit-tree", "-m", "code", git(hub, "write-tree").decode().strip()).strip()
    git(hub, "update-ref", "refs/heads/main", commit.decode())
    laptop, before = machine("laptop", url), refs(hub)
    with pytest.raises(Declined, match="not a lattice remote"):
        laptop.pull()
    say(laptop, "s", "hello")
    laptop.push()
    assert refs(hub).startswith(before) and refs(hub).count(b"\n") == 2
    assert commit not in objects(machine("clone", clone=url).path)


def test_the_layout_of_a_remote(machine, hub):
    laptop = machine("laptop", hub)
    say(laptop, "s", "hello")
    laptop.tag("v1")
    laptop.redact("a secret that was never said")
    laptop.push()
    assert git(hub, "for-each-ref", "--format=%(refname)").split() == [STATE.encode()]
    assert git(hub, "rev-parse", f"{STATE}^@") == git(laptop.path, "rev-parse", "HEAD")
    assert git(hub, "log", "-1", "--format=%ct %s", STATE) == b"0 State of a lattice store\n"
    assert git(hub, "ls-tree", "-r", "--name-only", STATE).split() == [
        b"format",
        b"removals/secrets",
        b"tags/created",
    ]


def test_a_remote_that_was_emptied_gets_everything_again(machine, hub):
    laptop = machine("laptop", hub)
    say(laptop, "s", "hello again")
    laptop.push()
    git(hub, "update-ref", "-d", STATE)
    git(hub, "gc", "-q", "--prune=now")
    assert laptop.push().snapshots_sent == 1
    assert has(machine("clone", clone=hub), "hello again")


@over("path", "http")
def test_an_empty_remote_and_an_empty_store(machine, hub, url):
    clone = machine("clone", clone=url)
    assert clone.pull().remote_is_empty and not clone.push().changed
    assert refs(hub) == b"" and clone.log() == []


@pytest.mark.parametrize("spelling", ["{}", "{}/.lattice", "file://{}", "hub:{}/.lattice"])
def test_another_store_is_read_but_never_written(machine, spelling, request):
    if spelling.startswith("hub"):
        request.getfixturevalue("ssh")
    laptop = machine("laptop")
    say(laptop, "s", "first words")
    laptop.tag("v1")
    desktop = machine("desktop", clone=spelling.format(laptop.path.parent))
    say(laptop, "t", "second words")
    assert desktop.pull().snapshots_received == 1 and not desktop.pull().changed
    assert has(desktop, "second words") and [tag.name for tag in desktop.tags()] == ["v1"]
    say(desktop, "u", "third words")
    before = refs(laptop.path)
    with pytest.raises(InvalidArgument, match="another lattice store"):
        desktop.push()
    assert refs(laptop.path) == before


def test_a_remote_on_a_path_needs_no_git_and_keeps_few_packs(machine, hub, monkeypatch):
    laptop = machine("laptop", hub)
    with monkeypatch.context() as patch:
        patch.setattr(subprocess, "Popen", None)
        for number in range(MAX_PACKS + 3):
            say(laptop, f"s{number}", f"note {number}")
            laptop.push()
        assert commits(machine("clone", clone=hub)) == commits(laptop)
    assert len(packs(hub)) <= MAX_PACKS
    git(hub, "fsck", "--strict")


def commits(store):
    return [snapshot.commit for snapshot in store.log()]


@over("path", "http")
def test_long_steps_report_progress(machine, url, home):
    tasks = set()
    say(machine("laptop", url), "s", "hello")
    with Store(home / "laptop", progress=lambda task, *_: tasks.add(task)) as laptop:
        laptop.push()
    Store.clone(url, home / "clone", progress=lambda task, *_: tasks.add(task)).close()
    assert {"Sending", "Copying", "Checking"} <= tasks
