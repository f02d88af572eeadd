from tests.cli.support import Result


def test_the_places_and_the_advice_are_printed(cli, chat):
    assert cli("redact --dry-run", stdin="idle sockets\n") == Result(
        stdout=("record   d0b404a14e of 212ac398de, from logs/s1.jsonl:2\nWould clean 1 record.\n")
    )
    assert cli("redact --yes", stdin="idle sockets\n") == Result(
        stdout=(
            "Cleaned 1 record.\n"
            "Rotate the secret. The agent's own log still has it, a git host may keep old objects,\n"
            "and a reader of this store can test guesses against what is left.\n"
        )
    )


def test_the_secret_is_an_argument(cli, store):
    assert cli("redact swordfish") == Result(
        stderr=(
            "error: The secret cannot be an argument: your shell's history would keep it.\n"
            "hint: Pipe it to standard input, or type it at the prompt.\n"
        ),
        status=2,
    )
