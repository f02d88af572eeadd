from tests.cli.support import Result


def test_the_next_steps_are_printed(cli):
    assert cli("init project") == Result(
        stdout=(
            "The store is in HOME/project/.lattice. Next:\n"
            "  lattice add --all        import the sessions that your agents already have\n"
            "  lattice install claude   save new ones as they happen (or codex, or pi)\n"
        )
    )


def test_a_folder_and_global_conflict(cli):
    assert cli("init project --global") == Result(
        stderr="error: Give either a folder or --global, not both.\n", status=2
    )
