"""Fixtures for testing what a command prints. Each command has a file, with tests like this:

def test_nothing_is_pending(cli, store):
    assert cli("commit") == Result(stdout="Nothing is pending.\\n")
"""

import io
import json
import re
import shlex
import sys
from contextlib import suppress

import pytest

from lattice import LatticeError, Store
from lattice.cli.main import run
from lattice.system import clock
from tests.cli.support import Result
from tests.support import say


@pytest.fixture
def cli(home, monkeypatch, capsys):
    """Runs a command line in this process, with the clock, the zone, the host and the home pinned.

    What changes from run to run is replaced in the `Result`: the home folder by HOME, this Python by
    PYTHON, a snapshot's id by SNAPSHOT, and whatever the pattern `hide` matches by <hidden>.
    """
    monkeypatch.setenv("LATTICE_NOW", "2026-03-02T12:00:00Z")
    monkeypatch.setenv("TZ", "EET-2")  # Two hours east of UTC, so that a time left in UTC is noticed.
    monkeypatch.setenv("COLUMNS", "100")
    clock.reread_zone()

    def run_line(line, *, stdin="", hide=None):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        status = run(shlex.split(line.replace("\\", "\\\\") if sys.platform == "win32" else line))
        printed = capsys.readouterr()
        return Result(stable(printed.out, hide), stable(printed.err, hide), status)

    def stable(text, hide):
        text = text.replace(sys.executable, "PYTHON").replace(str(home), "HOME")
        if sys.platform == "win32":
            text = text.replace(json.dumps(str(home))[1:-1], "HOME")
            text = re.sub(r'HOME[^\s"]*', lambda path: re.sub(r"\\+", "/", path[0]), text)
        for snapshot in _snapshot_ids(home):
            text = text.replace(snapshot, "SNAPSHOT").replace(snapshot[:10], "SNAPSHOT")
        return re.sub(hide, "<hidden>", text) if hide else text

    return run_line


@pytest.fixture
def chat(cli, store):
    """Adds a conversation of two messages to `store`, from `logs/s1.jsonl`, and returns its id."""
    say(store, "s1", "Why do uploads stall?", "The gateway drops idle sockets.")
    return store.ls()[0].id


def _snapshot_ids(home):
    """Returns the ids of the snapshots in the `store` fixture's folder, if it has any that can be read."""
    with suppress(LatticeError), Store(home / "project") as store:
        return [snapshot.id for snapshot in store.log()]
    return []
