from tests.cli.support import Result


def test_a_small_result_is_printed_untouched(cli, store):
    assert cli("put", stdin="3 passed\n") == Result(stdout="3 passed\n")


def test_without_a_store_the_result_still_gets_through(cli):
    assert cli("put", stdin="3 passed\n") == Result(
        stdout="3 passed\n",
        stderr=(
            "warning: Nothing was archived. There is no store in HOME or above it. Run `lattice init` "
            "here, or `lattice init --global`.\n"
        ),
    )
