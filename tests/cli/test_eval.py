from lattice.evaluation.comparison.run import Comparison, Standing
from tests.cli.support import Result


def test_each_memory_has_a_row(cli, monkeypatch):
    standing = Standing(
        memory="lattice", sufficient=4, by_topic={"rooms": 3, "builds": 1}, tokens=120, missed=[]
    )
    comparison = Comparison(budget=400, questions=5, history_tokens=9000, standings=[standing])
    monkeypatch.setattr("lattice.evaluation.comparison.run.compare", lambda budget: comparison)
    assert cli("eval") == Result(
        stdout=(
            "Questions with sufficient evidence, of 5, in 400 tokens from a history of 9,000.\n"
            "\n"
            "memory                  total  rooms  builds  tokens\n"
            "lattice                     4      3       1     120\n"
        )
    )


def test_the_budget_is_zero(cli):
    assert cli("eval --budget 0") == Result(
        stderr="error: The budget must be 1 token or more, not 0.\n", status=2
    )
