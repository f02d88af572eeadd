from tests.cli.support import Result


def test_markdown_has_every_message(cli, chat):
    assert cli(f"export {chat} --format markdown") == Result(
        stdout=(
            "# Why do uploads stall?\n"
            "\n"
            "claude conversation `212ac398defa9b3e15efb76319edae6949a41e5edc19c74387e79ba846785a0f`\n"
            "\n"
            "## user (2026-03-01T11:00:00+02:00)\n"
            "\n"
            "Why do uploads stall?\n"
            "\n"
            "## assistant (2026-03-01T11:00:01+02:00)\n"
            "\n"
            "The gateway drops idle sockets.\n"
        )
    )


def test_the_conversation_is_unknown(cli, chat):
    assert cli("export nothing") == Result(
        stderr=(
            "error: No conversation is named 'nothing'.\n"
            "hint: It may have been removed; `lattice ls`, `log` and `search` give names.\n"
        ),
        status=2,
    )
