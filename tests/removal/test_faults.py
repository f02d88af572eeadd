"""Stops each writing command at every step. This tests the order of the steps, not a loss of power."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from lattice import Store
from lattice.errors import LatticeError
from tests.removal.faults import FullDisk, before_each_step
from tests.removal.support import JANUARY, JUNE, SECRET, at, files, opened
from tests.support import assert_sound, claude_log, has, holds, say, write

OPERATIONS = {
    "add": lambda store, home: store.add(home / "new.jsonl"),
    "put": lambda store, home: store.put("a new output", call="new").archived,
    "pull": lambda store, home: store.pull(prune=True),
    "gc": lambda store, home: store.gc(keep_last=1),
    "redact": lambda store, home: store.redact(SECRET),
}


@pytest.fixture
def original(laptop, desktop, home):
    """A store with work for every operation, and a remote that has redacted a secret of its."""
    with at(JANUARY):
        laptop.put("an old output")
        say(laptop, "a", f"the survivor knows {SECRET}")
    laptop.push()
    desktop.pull()
    desktop.redact(SECRET)
    desktop.push()
    write(home / "new.jsonl", claude_log("new", "a new log"))
    laptop.warn(f"about {SECRET}")
    with at(JUNE):
        laptop.put(f"a pending output with {SECRET}")
        shutil.rmtree(laptop.path / "cache")
        yield laptop.path


def holdings(store):
    """What a reader finds, whether or not it is in a snapshot yet."""
    with opened(store) as repository:
        head = repository.contents(repository.head())
        observations = {o.id: o for o in (*repository.pending.observations(), *head.all_observations())}
        logs = {b"".join(conversation.newest.export()) for conversation in head.all_conversations()}
        return logs | {repository.artifact(found.artifact, head) for found in observations.values()}


def layout(path):
    """Enough to tell two states apart. Temporary files differ only in how far they have got."""
    names = {"tmp" if file.name.startswith("tmp_") else file.name for file in path.rglob("*")}
    return frozenset(names), (path / "packed-refs").read_bytes()


class Trial:
    def __init__(self, name, original, home):
        self.name, self.original, self.home = name, original, home
        self.copies, self.steps, self.checked = 0, [], set()
        with Store(path := self.copy(original)) as store:
            self.before = holdings(store)
            with before_each_step(path, self.steps.append):
                self.run(store)
            self.after = holdings(store)
        assert self.before != self.after and {"write", "fsync", "replace"} <= set(self.steps)

    def copy(self, path):
        self.copies += 1
        return shutil.copytree(path, self.home / f"copy-{self.copies}" / ".lattice")

    def run(self, store):
        return OPERATIONS[self.name](store, self.home)

    def kill_at_each_step(self):
        """A copy of the folder is just what a kill at that moment would leave."""
        path, stills = self.copy(self.original), {}

        def photograph(_):
            if layout(path) not in stills:
                stills[layout(path)] = self.copy(path)

        with Store(path) as store, before_each_step(path, photograph):
            self.run(store)
        for still in stills.values():
            self.check(still, acknowledged=False)

    def fail_at(self, number):
        path, acknowledged = self.copy(self.original), False
        with Store(path) as store, before_each_step(path, FullDisk(number)), suppress(OSError, LatticeError):
            acknowledged = bool(self.run(store))
        self.check(path, acknowledged)

    def check(self, path, acknowledged):
        with Store(path) as store:
            assert holdings(store) in ([self.after] if acknowledged else [self.before, self.after])
            if layout(path) not in self.checked:
                self.checked.add(layout(path))
                assert_sound(store)
                assert self.run(store) and holdings(store) == self.after
                assert holds(path, SECRET) == (self.name not in ("pull", "redact"))


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_kill_or_failure_at_any_step_leaves_before_or_after_and_a_second_run_finishes(
    name, original, home, monkeypatch
):
    # With one salt for every fingerprint, runs that get equally far leave equal files.
    monkeypatch.setattr(os, "urandom", lambda size, real=os.urandom: b"s" * 16 if size == 16 else real(size))
    trial = Trial(name, original, home)
    trial.kill_at_each_step()
    for number in range(len(trial.steps)):
        trial.fail_at(number)


KILLED_AFTER_THE_REFS_MOVE = """
import os, signal
from lattice.cli.main import main
from lattice.git.refs import Refs

update = Refs.update
Refs.update = lambda *arguments: (update(*arguments), os.kill(os.getpid(), signal.SIGKILL))
main()
"""


@pytest.mark.posix("SIGKILL")
def test_the_next_writer_finishes_a_removal_that_was_killed(store):
    say(store, "a", f"the survivor knows {SECRET}")
    store.put(f"pending {SECRET}")
    assert has(store, SECRET)
    command = [sys.executable, "-P", "-c", KILLED_AFTER_THE_REFS_MOVE, "redact", "--yes"]
    assert subprocess.run(command, input=SECRET.encode(), timeout=120).returncode == -signal.SIGKILL
    assert has(store, "the survivor knows [REDACTED") and holds(store.path, SECRET)
    store.commit()
    assert not holds(store.path, SECRET) and has(store, "pending [REDACTED")
    assert_sound(store)


@pytest.mark.posix("ulimit")
def test_a_disk_with_no_room_gives_a_clear_error_and_loses_nothing(store):
    """A limit on the size of files makes the kernel itself refuse the writes."""
    say(store, "a", *(f"turn {number} of {SECRET}" for number in range(200)))
    before = files(store)
    command = [
        "sh",
        "-c",
        'ulimit -f 1; exec "$@"',
        "-",
        sys.executable,
        "-BPm",
        "lattice",
        "redact",
        "--yes",
    ]
    done = subprocess.run(command, input=SECRET.encode(), capture_output=True, timeout=120)
    assert done.returncode == 2 and b"File too large" in done.stderr
    # With larger write buffers the disk fills only after the marker, which just asks for a repack.
    assert files(store) in (before, before | {store.path / "sweep": b""})
