"""What the commands print."""

import json
import os
import re
import subprocess

import pytest

from lattice.cli.main import run
from tests.support import PROGRAMS, ROOT, claude_record, jsonl, long_output, say, tool_result, write


@pytest.fixture
def cli(store, capfd, monkeypatch):
    """Runs a command line, and returns what it printed with ids and sizes masked."""
    monkeypatch.setenv("LATTICE_NOW", "2026-05-01T10:00:00Z")

    def call(line, exits=0):
        assert run(line.split()) == exits
        printed = "".join(capfd.readouterr())
        if "--json" in line:
            return json.loads(printed)
        return re.sub(r"\b[\d.]+ (Ki)?B\b", "SIZE", re.sub(r"\b[0-9a-f]{10}\b", "ID", printed))

    return call


def test_remote_push_clone_and_pull(cli, store, hub):
    assert cli("push", exits=2) == (
        "error: There is no remote named origin.\nhint: Add one with `lattice remote add origin URL`.\n"
    )
    assert cli("remote add origin ../hub.git") == ""
    assert cli("remote") == cli("remote -v") == f"origin  {hub}\n"
    assert cli("push") == "There is nothing to push yet.\n"
    assert cli("pull") == "origin is empty: nothing has been pushed to it.\n"
    say(store, "a", "hello")
    assert cli("push") == "Pushed 1 snapshot (SIZE) to origin, now at ID.\n"
    assert cli("push") == "origin is up to date.\n"
    assert cli("clone ../hub.git ../desktop") == "Cloned 1 conversation into ~/desktop/.lattice.\n"
    say(store, "b", "more")
    assert cli("push --json")["bytes"] > 0
    assert cli("push --store ../desktop", exits=1) == (
        "error: origin has changes that this store has not merged.\n"
        "hint: Run `lattice pull`, then push again.\n"
    )
    assert (
        cli("pull --store ../desktop")
        == "Pulled 1 snapshot (SIZE) from origin, now at ID.\n 1 conversation added\n"
    )
    assert cli("pull --store ../desktop") == "Already up to date.\n"
    assert cli("remote --json remove origin") == {"remotes": []}


@pytest.mark.posix("mode bits")
def test_remote_add_says_who_can_read_it(cli, store, hub, key):
    assert "can read everything" in cli("remote add open desktop:memory.git")
    assert re.search(
        r"Created the key .* a lost key is a lost backup", cli(f"remote add origin {hub} --key {key}")
    )
    assert key.stat().st_mode & 0o077 == 0 and f"(encrypted with {key})" in cli("remote")
    say(store, "a", "hello")
    cli("push")
    assert "--key" in cli(f"clone {hub} ../desktop", exits=2)
    assert cli(f"clone {hub} ../desktop --key {key}").startswith("Cloned 1 conversation")
    assert [remote["key"] for remote in cli("remote --json")["remotes"]] == [None, str(key)]


def test_tag(cli, store):
    store.add(
        write(store.path.parent / "a.jsonl", jsonl(claude_record("a", 0, "user", "hi"))), message="First"
    )
    assert cli("tag v1") == "Tagged ID as v1.\n"
    assert cli("tag") == "v1  ID  2026-05-01 10:00  First\n"
    assert [tag["name"] for tag in cli("tag --json")["tags"]] == ["v1"]
    assert cli("tag -d v1") == "Deleted the tag v1, which named ID.\n"
    assert cli("tag -d", exits=2) == "error: --delete takes a tag's name and nothing else.\n"


def test_diff(cli, store):
    say(store, "a", "Why retry?")
    store.put(long_output("build"), tool="Bash", error=True)
    say(store, "a", "Why retry?", "The gateway \x1b[31mdrops calls.")
    heading = "changed conversation ID  claude  Why retry?  (+1 message)\n"
    ending = "added   artifact ID  Bash (failed)  (SIZE)\n 1 conversation changed, 1 artifact added\n"
    message = "\nID  assistant  2026-03-01 09:00  line 2\n    The gateway \\x1b[31mdrops calls.\n\n"
    assert cli("diff") == heading + message + ending
    assert cli("diff --stat") == heading + ending
    assert cli("diff HEAD HEAD") == ""


def test_diff_shortens_long_tool_output(cli, store):
    record = claude_record("a", 0, "user", tool_result("t", long_output("build")))
    store.add(write(store.path.parent / "a.jsonl", jsonl(record)))
    assert "test_case_0009.py ... passed\n    [SIZE more: lattice show ID]\n" in cli("diff")
    assert "test_case_0999" in cli("diff --json")["conversation_changes"][0]["messages"][0]["text"]


@pytest.mark.posix("a POSIX shell")
def test_the_two_machine_example():
    path = os.pathsep.join([str(PROGRAMS), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", ROOT / "examples/two-machines.sh"],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "hint: Run `lattice pull`" in done.stderr and "merged as" in done.stdout
    assert done.stdout.endswith("The citation reads the same on both machines.\n")
