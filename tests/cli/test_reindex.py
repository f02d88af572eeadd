from tests.cli.support import Result


def test_a_current_index_makes_no_snapshot(cli, chat):
    assert cli("reindex") == Result(stdout="Rebuilt the cache. The index was up to date.\n")


def test_there_is_no_store(cli):
    assert cli("reindex") == Result(
        stderr=(
            "error: There is no store in HOME or above it.\n"
            "hint: Run `lattice init` here, or `lattice init --global`.\n"
        ),
        status=2,
    )
