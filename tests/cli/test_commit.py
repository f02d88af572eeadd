from tests.cli.support import Result
from tests.support import long_output


def test_pending_results_make_one_snapshot(cli, store):
    store.put(long_output("a"))
    assert cli("commit") == Result(stdout="Made snapshot SNAPSHOT.\n")
    assert cli("commit") == Result(stdout="Nothing is pending.\n")


def test_there_is_no_store(cli):
    assert cli("commit") == Result(
        stderr=(
            "error: There is no store in HOME or above it.\n"
            "hint: Run `lattice init` here, or `lattice init --global`.\n"
        ),
        status=2,
    )
