"""What search must reach. A threshold sits a little short of the measured figure, to catch a slide."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from msgspec import Struct

from lattice.evaluation.golden.judge import Scores

Bound = Literal["at least", "at most"]

THRESHOLDS: dict[str, tuple[Bound, float]] = {
    # The share of a question's quoted evidence that its excerpts show.
    "source_recall": ("at least", 0.86),
    # The share of results that come from a conversation which holds the evidence.
    "precision": ("at least", 0.67),
    # The reciprocal rank of the first excerpt that shows evidence.
    "ranking": ("at least", 0.76),
    # Answers that offer a corrected statement as if it were current.
    "stale_facts": ("at most", 0.0),
    # Questions with no answer that were given results.
    "unsupported_results": ("at most", 0.1),
    # Results whose hashes and excerpt agree with the source file.
    "citation_integrity": ("at least", 1.0),
    # Descents of the summary tree that end at an episode which holds evidence.
    "summary_branch_recall": ("at least", 0.68),
}


class Gate(Struct, frozen=True):
    """`value` is the mean over the `questions` that the gate applies to. With none, the gate fails."""

    name: str
    value: float | None
    bound: Bound
    threshold: float
    questions: int
    passed: bool


def check_gates(scores: Sequence[Scores]) -> list[Gate]:
    return [_check(name, bound, threshold, scores) for name, (bound, threshold) in THRESHOLDS.items()]


def _check(name: str, bound: Bound, threshold: float, scores: Sequence[Scores]) -> Gate:
    values = [value for score in scores if (value := getattr(score, name)) is not None]
    if not values:
        return Gate(name, None, bound, threshold, questions=0, passed=False)
    mean = fmean(values)
    passed = mean >= threshold if bound == "at least" else mean <= threshold
    return Gate(name, round(mean, 4), bound, threshold, len(values), passed)
