"""What a shell and a console do for a program elsewhere, lattice does itself on Windows."""

import subprocess
import sys

import pytest

from tests.support import claude_log, has, lattice, say, write

pytestmark = pytest.mark.windows

COMMAND = [sys.executable, "-P", "-m", "lattice"]


def test_add_expands_wildcards_and_takes_brackets_as_they_are(cli, store, home):
    write(home / "[old]/a.jsonl", claude_log("a", "the starred heron"))
    write(home / "[old]/b.txt", claude_log("b", "the other heron"))
    assert cli("add ~/[old]/*.jsonl").status == 0
    assert has(store, "starred heron") and not has(store, "other heron")
    assert "*.none" in cli("add *.none").stderr


def test_errors_and_help_are_utf8_with_plain_newlines(store):
    assert "数据库".encode() in lattice("show", "数据库", exits=2).stderr
    assert b"\r" not in lattice("--help").stdout


def test_nul_is_no_terminal(store):
    say(store, "s1", "the grey heron")
    assert subprocess.run([*COMMAND, "ls"], stdout=subprocess.DEVNULL).returncode == 0
    forget = [*COMMAND, "forget", store.ls()[0].id]
    done = subprocess.run(forget, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, stdout=subprocess.PIPE)
    assert (done.returncode, done.stdout) == (2, b"")


def test_run_hands_on_the_status_of_a_crash(store):
    crash = "import ctypes; ctypes.windll.kernel32.ExitProcess(0xC0000005)"
    lattice("run", "--", sys.executable, "-c", crash, exits=0xC0000005)
