from tests.cli.support import Result
from tests.sessions.logs import Claude, a_days_work, subagent
from tests.support import say

ID = r"\b[0-9a-f]{10}\b"


def test_sessions_are_listed_and_filtered(cli, store):
    a_days_work().save(store)
    subagent("a1b2c3d").user("Who calls it?").save(store)
    say(store, "s2", "Rename the flag.", day="2026-03-02")
    assert cli("ls", hide=ID) == Result(
        stdout=(
            "<hidden>  2026-03-02 11:00  claude  -        1p 0f  Rename the flag.\n"
            "<hidden>  2026-03-01 11:00  claude  backoff  1p 1f  Make the uploader back off. +1\n"
        )
    )
    assert cli("ls -n 1") == Result(
        stdout="525f1cd4af  2026-03-02 11:00  claude  -  1p 0f  Rename the flag.\n"
    )
    assert cli("ls --subagents").stdout.endswith("0p 0f  ↳ Who calls it?\n")
    assert cli("ls --agent codex") == Result(stderr="No conversation passes these filters.\n")


def test_lines_fit_a_narrow_terminal_whatever_is_stored(cli, store, monkeypatch):
    Claude(gitBranch="{0}\x1b[2J\nmain").user("请把上传器的重试间隔改成指数退避并且加上抖动").save(store)
    say(store, "s2", "Rename the flag.", day="2026-03-02")
    say(store, "s3", "Begin.", day="2025-12-31")
    monkeypatch.setattr("lattice.cli.output.width", lambda: 64)
    assert cli("ls", hide=ID) == Result(
        stdout=(
            "<hidden> 11:00   claude -          1p 0f  Rename the flag.\n"
            "<hidden> Mar 01  claude {0}\\x1b[2… 1p 0f  请把上传器的重试间…\n"
            "<hidden> 2025-12 claude -          1p 0f  Begin.\n"
        )
    )


def test_the_store_is_empty(cli, store):
    assert cli("ls") == Result(
        stderr="No conversations. Run `lattice add --all` to import your agents' logs.\n"
    )


def test_there_is_no_store(cli):
    assert cli("ls") == Result(
        stderr=(
            "error: There is no store in HOME or above it.\n"
            "hint: Run `lattice init` here, or `lattice init --global`.\n"
        ),
        status=2,
    )
