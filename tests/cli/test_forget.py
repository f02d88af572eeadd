from tests.cli.support import Result


def test_the_conversation_is_named(cli, chat):
    assert cli(f"forget {chat} --yes") == Result(
        stdout=("conversation 212ac398de Why do uploads stall?\nForgot 1 conversation.\n")
    )


def test_there_is_no_terminal_to_ask_on(cli, chat):
    assert cli(f"forget {chat}") == Result(
        stderr=(
            "error: `lattice forget` cannot be undone, and there is no terminal to ask on.\n"
            "hint: Add --yes to go ahead, or --dry-run to see what it would remove.\n"
        ),
        status=2,
    )
