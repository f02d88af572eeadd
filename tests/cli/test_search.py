from tests.cli.support import Result
from tests.support import say


def test_a_result_is_cited(cli, chat):
    assert cli("search gateway") == Result(
        stdout=(
            "d0b404a14e  assistant  2026-03-01 11:00  claude  Why do uploads stall?\n"
            "logs/s1.jsonl:2\n"
            "    The gateway drops idle sockets.\n"
            "\n"
            "1 result, confidence 1.00. For more: lattice show d0b404a14e -C 2\n"
        )
    )


def test_nothing_matches(cli, chat):
    assert cli("search zzyzx") == Result(
        stderr="Found no match. Other words, dates or filters may find one.\n", status=1
    )


def test_an_abstention_says_so_and_shows_the_nearest(cli, chat):
    result = cli("search which sonata did the gateway rehearse on stage")
    assert result.status == 1 and "These come nearest" in result.stderr and "idle sockets" in result.stdout


def test_a_turn_is_one_group_and_lines_wrap_between_words(cli, store, monkeypatch):
    say(
        store,
        "s1",
        "Is the heron queue safe to drain?",
        "The heron queue drains without losing acknowledged jobs.",
    )
    monkeypatch.setenv("COLUMNS", "44")
    lines = cli("search heron").stdout.split("\n")
    assert sum("same turn, line" in line for line in lines) == 1
    assert {"    The heron queue drains without losing", "    acknowledged jobs."} <= set(lines)


def test_no_query_is_given(cli, store):
    assert cli("search") == Result(
        stderr=('error: Give either a query or --batch.\nhint: For example: lattice search "retry policy"\n'),
        status=2,
    )
