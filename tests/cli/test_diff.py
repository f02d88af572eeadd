from tests.cli.support import Result
from tests.support import say


def test_new_messages_are_shown(cli, store, chat):
    say(store, "s1", "Why do uploads stall?", "The gateway drops idle sockets.", "Add a keepalive.")
    assert cli("diff") == Result(
        stdout=(
            "changed conversation 212ac398de  claude  Why do uploads stall?  (+1 message)\n"
            "\n"
            "bd10d517a3  user  2026-03-01 11:00  line 3\n"
            "    Add a keepalive.\n"
            "\n"
            " 1 conversation changed\n"
        )
    )


def test_the_snapshot_is_unknown(cli, chat):
    assert cli("diff nothing") == Result(
        stderr=(
            "error: No snapshot is named 'nothing'.\n"
            "hint: It may have been removed; `lattice ls`, `log` and `search` give names.\n"
        ),
        status=2,
    )
