"""Asks the golden questions, and reports on the answers."""

from msgspec import Struct

from lattice.api import Bundle, Store
from lattice.evaluation.golden.dataset import Question, load_dataset
from lattice.evaluation.golden.gates import Gate, check_gates
from lattice.evaluation.golden.judge import Judge, Scores
from lattice.evaluation.sandbox import sandbox

RESULTS = 5


class QuestionOutcome(Struct, frozen=True):
    topic: str
    question: str
    abstained: bool
    confidence: float
    scores: Scores

    @property
    def fault(self) -> str | None:
        """The worst thing about the answer, if a reader would have been let down by it."""
        scores = self.scores
        if scores.citation_integrity not in (None, 1):
            return "broken citation"
        if scores.stale_facts:
            return "stale fact"
        if scores.unsupported_results:
            return "should abstain"
        if scores.source_recall not in (None, 1):
            return "abstained" if self.abstained else "evidence missing"
        return None


class GoldenReport(Struct, frozen=True):
    passed: bool
    conversations: int
    gates: list[Gate]
    questions: list[QuestionOutcome]


def golden_eval() -> GoldenReport:
    """Asks every golden question of a temporary store, and checks the scores against the gates."""
    dataset = load_dataset()
    with sandbox(dataset.conversations, dataset.today) as store:
        judge = Judge(store, dataset.conversations)
        outcomes = [_outcome(store, judge, topic, question) for topic, question in dataset.questions]
    gates = check_gates([outcome.scores for outcome in outcomes])
    return GoldenReport(all(gate.passed for gate in gates), len(dataset.conversations), gates, outcomes)


def ask(store: Store, question: Question) -> Bundle:
    return store.search(question.text, limit=RESULTS, debug=True)


def _outcome(store: Store, judge: Judge, topic: str, question: Question) -> QuestionOutcome:
    answer = ask(store, question)
    return QuestionOutcome(
        topic, question.text, answer.abstained, answer.confidence, judge.score(question, answer)
    )
