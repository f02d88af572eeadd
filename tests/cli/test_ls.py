from tests.cli.support import Result
from tests.support import say


def test_conversations_are_listed_and_filtered(cli, store, chat):
    say(store, "s2", "Rename the flag.", day="2026-03-02")
    assert cli("ls") == Result(
        stdout=(
            "525f1cd4af  2026-03-02 11:00  claude        1  Rename the flag.\n"
            "212ac398de  2026-03-01 11:00  claude        2  Why do uploads stall?\n"
        )
    )
    assert cli("ls -n 1") == Result(
        stdout="525f1cd4af  2026-03-02 11:00  claude        1  Rename the flag.\n"
    )
    assert cli("ls --agent codex") == Result(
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
