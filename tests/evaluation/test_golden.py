import json
import os
from unittest import mock

import pytest
from msgspec.structs import replace

from lattice import Store
from lattice.cli.main import run
from lattice.evaluation.golden.citations import is_intact
from lattice.evaluation.golden.dataset import load_dataset
from lattice.evaluation.golden.gates import THRESHOLDS, check_gates
from lattice.evaluation.golden.judge import Judge
from lattice.evaluation.golden.run import ask
from lattice.evaluation.sandbox import sandbox
from tests.support import lattice

DATASET = load_dataset()
QUESTIONS = [question for _, question in DATASET.questions]


@pytest.fixture(scope="module")
def sitting(tmp_path_factory):
    """The judge and search's real answers, with the source files still in place."""
    homes = dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path_factory.mktemp("home")))
    with (
        mock.patch.dict(os.environ, homes, clear=True),
        sandbox(DATASET.conversations, DATASET.today) as store,
    ):
        yield Judge(store, DATASET.conversations), [ask(store, question) for question in QUESTIONS]


def test_search_passes_every_gate_whatever_the_clock_and_the_users_store(home):
    elsewhere = home / "store"
    done = lattice(
        "golden-eval", "--json", "--output", "out.json", LATTICE_DIR=str(elsewhere), LATTICE_NOW="?"
    )
    report = json.loads(done.stdout)
    assert [gate["name"] for gate in report["gates"] if gate["passed"]] == list(THRESHOLDS)
    assert len(report["questions"]) >= 60
    assert json.loads((home / "out.json").read_bytes()) == report
    assert [path.name for path in home.iterdir()] == ["out.json"]


def test_a_search_that_finds_nothing_fails_the_command(monkeypatch, capsys):
    search = Store.search
    monkeypatch.setattr(Store, "search", lambda store, query, **options: search(store, "", **options))
    assert run(["golden-eval"]) == 1
    printed = capsys.readouterr().out
    assert "FAIL  source recall          0.000" in printed
    assert "FAIL  citation integrity     none" in printed


def test_each_label_quotes_exactly_one_turn():
    texts = [turn.text for conversation in DATASET.conversations for turn in conversation.turns]
    quotes = {quote for question in QUESTIONS for quote in question.evidence + question.stale}
    assert [quote for quote in quotes if sum(quote in text for text in texts) != 1] == []


def each_result(**changes):
    return lambda answer, stray: replace(answer, results=[replace(r, **changes) for r in answer.results])


FAULTS = {
    "source_recall": each_result(text=""),
    "precision": lambda answer, stray: replace(answer, results=answer.results + [stray] * 5),
    "ranking": lambda answer, stray: replace(answer, results=answer.results[::-1]),
    "stale_facts": each_result(superseded_by=None),
    "unsupported_results": lambda answer, stray: replace(answer, results=answer.results or [stray]),
    "citation_integrity": each_result(id="0" * 64),
    "summary_branch_recall": lambda answer, stray: replace(answer, trace=replace(answer.trace, episodes=[])),
}


def failed_gates(sitting, fault):
    judge, answers = sitting
    stray = answers[0].results[0]
    scores = [judge.score(q, fault(answer, stray)) for q, answer in zip(QUESTIONS, answers, strict=True)]
    return [gate.name for gate in check_gates(scores) if not gate.passed]


@pytest.mark.parametrize("gate", THRESHOLDS)
def test_each_gate_can_fail(sitting, gate):
    assert gate in failed_gates(sitting, FAULTS[gate])


def test_a_marked_statement_above_its_correction_is_still_stale(sitting):
    assert "stale_facts" in failed_gates(sitting, FAULTS["ranking"])


@pytest.mark.parametrize("suffix", [".jsonl", ".json"])
def test_a_citation_must_agree_with_its_source_in_every_part(sitting, suffix):
    result = next(r for answer in sitting[1] for r in answer.results if r.source.path.endswith(suffix))
    source = result.source
    moved = (
        replace(source, pointer="/messages/99") if source.pointer else replace(source, line=source.line + 1)
    )
    assert is_intact(result)
    assert not is_intact(replace(result, text=result.text + " And more."))
    for wrong in (moved, replace(source, sha256="0" * 64), replace(source, path=source.path + ".gone")):
        assert not is_intact(replace(result, source=wrong))
