from tests.cli.support import Result


def test_the_answer_is_cited(cli):
    # The results after the first are hidden, since any tuning of the ranking moves them.
    assert cli("demo meeting room for team-3", hide=r"(?s)(?<=\n\n).*(?=\n)") == Result(
        stdout=(
            "1655cff634  user  2026-02-17 11:02  canonical  Remind team-3 to fill in the on-call survey.\n"
            "team-3-week-7.json#/messages/2\n"
            "    team-3 has moved again and meets in Rowan.\n"
            "\n"
            "<hidden>\n"
        ),
        stderr="That store was temporary. For your own, run `lattice init` and `lattice add --all`.\n",
    )


def test_nothing_matches(cli):
    assert cli("demo zzyzx") == Result(
        stderr=(
            "Found no match. Other words, dates or filters may find one.\n"
            "That store was temporary. For your own, run `lattice init` and `lattice add --all`.\n"
        ),
        status=1,
    )
