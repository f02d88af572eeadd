"""What every command shares, tested in real processes: terminals, pipes, options and errors."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from lattice.cli.main import COMMANDS
from tests.support import lattice, long_output, require_posix, say

COMMAND = [sys.executable, "-m", "lattice"]


def on_a_terminal(*arguments, **environment):
    require_posix("a pseudo-terminal")
    reading, writing = os.openpty()
    subprocess.run([*COMMAND, *arguments], stdout=writing, env=os.environ | environment, check=True)
    try:
        return os.read(reading, 65536)
    finally:
        os.close(reading)
        os.close(writing)


@pytest.mark.posix("stopping a process")
def test_unbuffered_output_is_whole_after_ctrl_z(store):
    text = "and so on " * 100_000
    path = say(store, "s1", text)
    command = [*COMMAND, "export", store.ls()[0].id]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": "1"}) as run:
        start = run.stdout.read(1)  # It is now in a write that is larger than the pipe.
        run.send_signal(signal.SIGSTOP)
        os.waitpid(run.pid, os.WUNTRACED)
        run.send_signal(signal.SIGCONT)
        assert start + run.stdout.read() == path.read_bytes()


def test_query_is_search_and_explains_its_decision(store):
    say(store, "s1", "Why do uploads stall?", "The gateway drops idle sockets.")
    assert b"answered with confidence" in lattice("query", "gateway", "--debug").stdout


def test_no_evidence_is_exit_1_and_still_json(store):
    answer = json.loads(lattice("search", "--json", "anything", exits=1).stdout)
    assert answer == {
        "query": "anything",
        "abstained": True,
        "confidence": 0,
        "tokens": 0,
        "untrusted": True,
        "results": [],
        "warnings": ["The store is empty. Run `lattice add --all` to import your agents' logs."],
    }


def test_a_batch_answers_every_line_whatever_it_holds(store):
    say(store, "s1", "a AND (b title:* heron")
    queries = [b"heron", b"", b'"unbalanced', b"a AND (b", b"\xff\xfe", b"x" * 20_000]
    answers = list(
        map(json.loads, lattice("search", "--batch", stdin=b"\r\n".join(queries)).stdout.splitlines())
    )
    assert [bool(answer["results"]) for answer in answers] == [True, False, False, True, False, False]
    assert not any("error" in answer for answer in answers)


@pytest.mark.parametrize(
    "command",
    [["search", "alarm"], ["ls"], ["show", "ID"], ["export", "ID", "--format", "markdown"], ["ls", "--json"]],
)
def test_stored_text_cannot_drive_a_terminal(store, command):
    say(store, "s1", "alarm \x1b]0;owned\x07 \x9b2J")
    shown = on_a_terminal(*(word.replace("ID", store.ls()[0].id) for word in command), NO_COLOR="1")
    assert b"alarm" in shown and not any(control in shown for control in (b"\x1b", b"\x07", b"\xc2\x9b"))


def test_a_terminal_gets_highlights(store):
    say(store, "s1", "the retries failed")
    assert b"\x1b[1mretries\x1b[0m" in on_a_terminal("search", "retry")


def test_a_closed_pipe_is_no_error(store):
    name = store.put(long_output("x", lines=20_000)).artifact
    with subprocess.Popen(
        [*COMMAND, "show", name], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["serach", "x"], "Did you mean `lattice search`"),
        (["add"], "--all"),
        (["show", "nothing"], "Nothing in the store"),
        (["config", "vault.receipt_max_bytes", "-1"], "512 or more"),
        (["log", "--store", "/"], "lattice init"),
    ],
)
def test_a_wrong_call_names_the_next_step(store, arguments, words):
    done = lattice(*arguments, "--json", exits=2)
    assert words in done.stderr.decode() and json.loads(done.stdout)["error"]


def test_the_store_can_be_named_in_each_way(store, home):
    say(store, "s1", "hello")
    for arguments in (
        ["-C", store.path.parent, "ls"],
        ["--store", store.path, "ls"],
        ["ls", "--store", store.path.parent],
    ):
        assert b"hello" in lattice(*arguments, cwd=home).stdout


def test_completion_offers_commands_and_options():
    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        return lattice(_LATTICE_COMPLETE="bash_complete", **words).stdout.split()

    assert complete("lattice pu") == [b"plain,put", b"plain,push", b"plain,pull"]
    assert complete("lattice search --ph") == [b"plain,--phrase"]


def test_a_query_may_begin_with_a_dash(store):
    say(store, "s1", "push with --force-with-lease and -Wall")
    for arguments in (
        ["--force flag", "-n1", "--no-abstain"],
        ["--phrase", "--force-with-lease"],
        ["--", "-Wall"],
    ):
        assert b"lease" in lattice("search", *arguments).stdout
    lattice("search", "lease", "--prase", exits=2)


@pytest.mark.posix("a POSIX shell")
def test_odd_calls_give_no_traceback(store):
    say(store, "s1", "hello", "again")
    name, huge = store.ls()[0].id, "9" * 30
    for arguments in (
        ["search", "hello", "-n", huge],
        ["log", "-n", huge],
        ["show", f"{name}:1", "-C", huge],
    ):
        assert lattice(*arguments).stdout
    for arguments in (["show", f"{name}@²"], ["search", "x", "--tool", os.fsdecode(b"\xe9")], ["show"]):
        assert json.loads(lattice(*arguments, "--json", exits=2).stdout)["error"]
    assert subprocess.run(["sh", "-c", '"$@" ls <&- 2>&-', "sh", *COMMAND], stdout=subprocess.PIPE).stdout


def test_each_command_has_a_file_of_tests():
    files = [Path(__file__).with_name(f"test_{name.replace('-', '_')}.py") for name in COMMANDS]
    assert [file.name for file in files if not file.exists()] == []
