from tests.cli.support import Result


def test_a_conversation_is_a_transcript(cli, chat):
    assert cli(f"show {chat}") == Result(
        stdout=(
            "conversation 212ac398defa9b3e15efb76319edae6949a41e5edc19c74387e79ba846785a0f\n"
            "Title:   Why do uploads stall?\n"
            "Agent:   claude\n"
            "Source:  logs/s1.jsonl\n"
            "\n"
            "d735fae371  user  2026-03-01 11:00  line 1\n"
            "    Why do uploads stall?\n"
            "\n"
            "d0b404a14e  assistant  2026-03-01 11:00  line 2\n"
            "    The gateway drops idle sockets.\n"
            "\n"
        )
    )


def test_a_record_comes_with_its_neighbours(cli, chat):
    assert cli(f"show {chat}:2 -C 1") == Result(
        stdout=(
            "d735fae371  user  2026-03-01 11:00  line 1\n"
            "    Why do uploads stall?\n"
            "\n"
            "record d0b404a14eb6cc10d3a3bdd66c1c84731300ad6c28ef8631b002601b0651a34c\n"
            "From:    assistant, 2026-03-01 11:00\n"
            "In:      claude conversation 212ac398de\n"
            "Source:  logs/s1.jsonl:2\n"
            "SHA-256: 5304da32d45b1ed4226e9f916bcaef8f6a66a4ae66216a28da7c4f0d335ffca9\n"
            "\n"
            "The gateway drops idle sockets.\n"
        )
    )


def test_the_name_is_unknown(cli, chat):
    assert cli("show nothing") == Result(
        stderr=(
            "error: Nothing in the store is named 'nothing'.\n"
            "hint: It may have been removed; `lattice ls`, `log` and `search` give names.\n"
        ),
        status=2,
    )
