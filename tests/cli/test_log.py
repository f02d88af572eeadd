from tests.cli.support import Result


def test_snapshots_are_listed(cli, chat):
    assert cli("log --stat") == Result(
        stdout=(
            "snapshot SNAPSHOT\n"
            "Host:  laptop\n"
            "Date:  2026-03-02 14:00:00 +0200\n"
            "\n"
            "    Add 2 events in 1 conversation\n"
            "\n"
            " 1 conversation added\n"
            "\n"
        )
    )
    assert cli("log --oneline") == Result(
        stdout="SNAPSHOT 2026-03-02 14:00 laptop  Add 2 events in 1 conversation\n"
    )


def test_the_limit_is_negative(cli, chat):
    assert cli("log -n -1") == Result(
        stderr="error: The number of snapshots must be 0 or more, not -1.\n", status=2
    )
