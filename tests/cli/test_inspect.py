from tests.cli.support import Result


def test_counts_timeline_and_tree_are_shown(cli, chat):
    assert cli("inspect") == Result(
        stdout=(
            "Agent        conversations      events\n"
            "claude                   1           2\n"
            "\n"
            "Events by month\n"
            "2026-03          2 ████████████████████████████████████████\n"
            "\n"
            "Summary tree\n"
            "2026-03-01  1 episode  uploads stall gateway sockets drops idle\n"
        )
    )


def test_the_audit_lists_imports(cli, chat):
    assert cli("inspect --audit") == Result(
        stdout="2026-03-02 14:00  SNAPSHOT  1 log, 2 events added, 0 skipped, 0 errors\n"
    )


def test_there_is_no_store(cli):
    assert cli("inspect") == Result(
        stderr=(
            "error: There is no store in HOME or above it.\n"
            "hint: Run `lattice init` here, or `lattice init --global`.\n"
        ),
        status=2,
    )
