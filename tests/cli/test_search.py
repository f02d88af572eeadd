from tests.cli.support import Result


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


def test_no_query_is_given(cli, store):
    assert cli("search") == Result(
        stderr=('error: Give either a query or --batch.\nhint: For example: lattice search "retry policy"\n'),
        status=2,
    )
