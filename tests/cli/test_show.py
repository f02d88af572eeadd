from tests.cli.support import Result
from tests.sessions.logs import SESSION, a_days_work, subagent

ID = r"\b(?:[0-9a-f]{64}|[0-9a-f]{10})\b"


def test_a_conversation_folds_its_tool_calls(cli, store):
    a_days_work().save(store)
    assert cli(f"show {SESSION}", hide=ID) == Result(
        stdout=(
            "conversation <hidden>\n"
            "Title:   Make the uploader back off.\n"
            "Agent:   claude\n"
            f"Session: {SESSION}\n"
            "Folder:  /srv/shop\n"
            f"Source:  logs/{SESSION}.jsonl\n"
            "\n"
            "<hidden>  user  2026-03-01 11:00  line 1\n"
            "    Make the uploader back off.\n"
            "\n"
            "  ● Read src/retry.py  2 lines  <hidden>\n"
            "  ✗ Edit src/other.py  1 line  <hidden>\n"
            "    String to replace not found in file.\n"
            "  ● Edit src/retry.py  1 line  <hidden>\n"
            "    -DELAY = 2\n"
            "    +DELAY = 30\n"
            "  ● Task Find the callers  2 lines  <hidden>\n"
            "  ● Bash git commit -am 'Back off'  2 lines  <hidden>\n"
            "\n"
            "<hidden>  assistant  2026-03-01 11:00  line 12\n"
            "    The **cap** is in.\n"
        )
    )
    assert "    │ 2\tTRIES = 3\n" in cli(f"show {SESSION} --full").stdout
    assert "●" not in cli(f"show {SESSION} --dialogue").stdout
    assert cli(f"show {SESSION} --stat --grep x").status == 2


def test_a_terminal_gets_markdown_and_lines_that_fit(cli, store, monkeypatch):
    a_days_work().calls("Bash", "ok", command="echo \x1b[2J" + "long " * 50).save(store)
    monkeypatch.setattr("lattice.cli.output.width", lambda: 80)
    monkeypatch.setenv("NO_COLOR", "1")
    shown = cli(f"show {SESSION}").stdout
    assert "    The cap is in.\n" in shown and "\x1b" not in shown
    assert max(map(len, shown.splitlines())) == 80


def test_stat(cli, store):
    a_days_work().save(store)
    subagent("a1b2c3d").user("Who calls it?").save(store)
    assert cli(f"show --stat {SESSION}", hide=ID).stdout.partition("Prompts:")[2] == (
        " 1\n"
        "Tokens:  10 input, 1.2k output, 100 cache write, 1.0k cache read\n"
        "\n1 file edited\n   1 edit  src/retry.py\n"
        "\n1 commit\n  4f2a9c1\n"
        "\n1 subagent\n  <hidden>  Who calls it?\n"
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
