from lattice.evaluation.golden.gates import Gate
from lattice.evaluation.golden.run import GoldenReport
from tests.cli.support import Result


def report_one_gate(monkeypatch, *, value, passed):
    """Replaces the evaluation, which has tests of its own, with a report of one gate."""
    gate = Gate(
        name="source_recall", value=value, bound="at least", threshold=0.9, questions=4, passed=passed
    )
    report = GoldenReport(passed=passed, conversations=2, gates=[gate], questions=[])
    monkeypatch.setattr("lattice.evaluation.golden.run.golden_eval", lambda: report)


def test_a_passed_gate_is_listed(cli, monkeypatch):
    report_one_gate(monkeypatch, value=0.95, passed=True)
    assert cli("golden-eval") == Result(
        stdout=(
            "Missed 0 of 0 questions about 2 sessions.\n\npass  source recall          0.950  at least 0.90\n"
        )
    )


def test_a_failed_gate_is_exit_1(cli, monkeypatch):
    report_one_gate(monkeypatch, value=0.5, passed=False)
    assert cli("golden-eval") == Result(
        stdout=(
            "Missed 0 of 0 questions about 2 sessions.\n\nFAIL  source recall          0.500  at least 0.90\n"
        ),
        status=1,
    )
