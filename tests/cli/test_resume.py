import json
import os
import sys

import pytest

from tests.cli.support import Result
from tests.sessions.logs import SESSION, Claude, a_days_work, subagent
from tests.support import require_posix, write

PROJECT = r"(?<=projects/)[^/]+"


@pytest.fixture
def started(home, monkeypatch):
    """Puts a `claude` on the PATH that notes its folder and arguments in the file returned, and exits 3."""
    require_posix("a script as the agent")
    script = write(
        home / "agent.py",
        "import json, os, sys\n"
        "json.dump([os.getcwd(), *sys.argv[1:]], open(sys.path[0] + '/started', 'w'))\n"
        "sys.exit(3)",
    )
    if os.name == "nt":
        write(home / "bin/claude.cmd", f'@"{sys.executable}" "{script}" %*')
    else:
        write(home / "bin/claude", f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"').chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"))
    return home / "started"


def test_a_dry_run(cli, store):
    a_days_work().user("Use ghp_" + "a1B2" * 9).save(store)
    subagent("a1").user("Look.").save(store)
    assert cli(f"resume --dry-run {SESSION}", hide=PROJECT) == Result(
        stdout=(
            f"Would restore HOME/.claude/projects/<hidden>/{SESSION}.jsonl\n"
            "Would restore 1 file that the log refers to.\n"
            "The session began in /srv/shop, which is not here.\n"
            f"Would run in HOME/project:\n  claude --resume {SESSION}\n"
        ),
        stderr="warning: Secrets were redacted. The agent will see [REDACTED:...] where they were.\n",
    )


def test_the_agent_gets_the_arguments_and_gives_the_status(cli, store, started):
    a_days_work().save(store)
    assert json.loads(cli(f"resume --json {SESSION}").stdout)["restored"] and not started.exists()
    done = cli(f"resume {SESSION} -- -p 'Go on'")
    assert (done.status, done.stdout) == (3, "")
    assert json.loads(started.read_text()) == [str(store.path.parent), "--resume", SESSION, "-p", "Go on"]


def test_an_agent_that_is_not_installed(cli, store, home, monkeypatch):
    a_days_work().save(store)
    monkeypatch.setenv("PATH", str(home))
    done = cli(f"resume {SESSION}")
    assert done.status == 2 and "`claude` is not installed" in done.stderr
    assert f"run in HOME/project:\n  claude --resume {SESSION}" in done.stderr


def test_a_terminal_is_asked_before_the_store_chooses_another_folder(cli, store, home, started, monkeypatch):
    (home / "downloads").mkdir()
    Claude(cwd=str(home / "downloads")).user("Go.").save(store)
    monkeypatch.setattr("lattice.cli.commands.resume.can_ask", lambda: True)
    for _ in range(2):  # The log that the first run put back proves nothing.
        assert "Will run in HOME/downloads:" in cli(f"resume {SESSION}", stdin="n\n").stderr
    assert not started.exists()
    assert cli(f"resume {SESSION}", stdin="y\n").status == 3
    assert json.loads(started.read_text())[0] == str(home / "downloads")


def test_a_log_that_is_behind_the_store(cli, store, started):
    name = a_days_work().save(store)
    store.resume(name)
    a_days_work().user("One more thing.").save(store)
    assert "lacks 1 stored record, and was left as it is" in cli(f"resume {SESSION}").stderr
