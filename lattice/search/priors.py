"""What makes a text likelier to be the answer, apart from its words."""

from lattice.cache.occurrences import Occurrence
from lattice.search.question import Question
from lattice.system import clock

IN_RANGE_FACTOR, IN_RANGE_BONUS = 2.0, 0.2
SPEAKER_FACTOR = 2.0
FACT_FACTOR = 1.5
UNEXPLAINED_FACTOR = 0.6
FULL_LENGTH, LENGTH_POWER = 300, 0.3

TOLD_LATER = 7 * clock.DAY
"""What happened on a day is often told in the days after it, which count in part."""
TOLD_LATER_SHARE = 0.6


def with_priors(question: Question, found: Occurrence, score: float) -> float:
    dates = question.dates
    if dates and found.time is not None and dates[0] <= found.time < dates[1] + TOLD_LATER:
        share = 1 if found.time < dates[1] else TOLD_LATER_SHARE
        score += share * ((IN_RANGE_FACTOR - 1) * score + IN_RANGE_BONUS)
    if found.name and any(term.word in found.name.lower().split() for term in question.terms):
        score *= SPEAKER_FACTOR
    if question.is_about_asker and found.role == "user":
        score *= SPEAKER_FACTOR
    if question.wants_reason and found.kind not in ("message", "thinking"):
        score *= UNEXPLAINED_FACTOR
    if found.fact:  # Someone declared it a fact of record, so its brevity is no fault.
        return score * FACT_FACTOR
    return float(score * (min(found.length, FULL_LENGTH) / FULL_LENGTH) ** LENGTH_POWER)
