import json
import os
import signal

import pytest

from tests.support import lattice


@pytest.mark.posix("a POSIX shell")
def test_both_streams_are_kept_in_order(store):
    done = store.run(["sh", "-c", "echo one; echo two >&2; (sleep 0.4; echo three) & exit 3"])
    assert (done.exit_code, store.raw(done.result.artifact)) == (3, b"one\ntwo\nthree\n")
    assert store.show(done.result.observation).observation.error


@pytest.mark.parametrize(
    ("command", "status"),
    [(["./absent"], 127), (["./.lattice/HEAD"], 126), (["sh", "-c", "kill -9 $$"], 137)],
)
@pytest.mark.posix("a POSIX shell")
def test_the_status_is_a_shells(store, command, status):
    assert store.run(command).exit_code == status


@pytest.mark.posix("a POSIX shell")
def test_a_signal_reaches_the_command_and_its_last_words_are_kept(store):
    script = "trap 'echo stopping; exit 7' TERM; kill -TERM $PPID; while :; do sleep 0.05; done"
    reply = json.loads(lattice("run", "--json", "--", "sh", "-c", script, exits=7).stdout)
    assert reply["exit_code"] == 7 and store.raw(reply["artifact"]) == b"stopping\n"


@pytest.mark.posix("a POSIX shell")
def test_after_a_signal_a_straggler_is_not_waited_for(store):
    done = lattice("run", "sh", "-c", "sleep 600 & echo $!; kill -TERM $PPID; wait", exits=143)
    os.kill(int(done.stdout), signal.SIGKILL)


@pytest.mark.posix("a POSIX shell")
def test_without_a_store_the_command_still_runs():
    done = lattice("run", "cat", stdin=b"\xff in")
    assert done.stdout == b"\xff in" and b"lattice init" in done.stderr
