from tests.cli.support import Result


def test_the_server_ends_quietly_when_its_input_does(cli, store):
    assert cli("mcp") == Result()


def test_a_missing_store_is_only_a_warning(cli):
    assert cli("mcp") == Result(
        stderr=(
            "warning: There is no store in HOME or above it. Run `lattice init` here, or `lattice init "
            "--global`.\n"
        )
    )
