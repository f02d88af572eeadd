import pytest

from tests.cli.support import Result


@pytest.mark.posix("sh and echo")
def test_the_output_and_the_status_are_the_commands(cli, store):
    assert cli("run -- sh -c 'echo failed; exit 3'") == Result(stdout="failed\n", status=3)


@pytest.mark.posix("sh and echo")
def test_without_a_store_the_command_still_runs(cli):
    assert cli("run -- echo done") == Result(
        stdout="done\n",
        stderr=(
            "warning: Nothing was archived. There is no store in HOME or above it. Run `lattice init` "
            "here, or `lattice init --global`.\n"
        ),
    )
