import os
from pathlib import Path

from tests.cli.support import Result
from tests.support import claude_log, write


def test_a_log_is_added_once(cli, store):
    write(Path("a.jsonl"), claude_log("s1", "Hello.", "Hi."))
    os.utime("a.jsonl", (1e9, 1e9))  # A file that was written a moment ago is always read again.
    assert cli("add a.jsonl") == Result(
        stdout=("Added 2 events in 1 conversation: snapshot SNAPSHOT.\n1 log\n")
    )
    assert cli("add a.jsonl") == Result(stdout=("Nothing new.\n1 log (1 unchanged)\n"))


def test_no_path_is_given(cli, store):
    assert cli("add") == Result(
        stderr=("error: There is nothing to add.\nhint: Name files or folders, or use --all.\n"), status=2
    )
