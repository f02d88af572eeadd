"""How sure a search is that the store knows the answer."""

from collections.abc import Mapping

from lattice.search.candidates import Candidate
from lattice.search.lexical import covered_share
from lattice.search.question import Question

THRESHOLD = 0.3
_CONSIDERED = 10


def confidence(question: Question, ranked: list[Candidate], masks: Mapping[int, int]) -> float:
    """The largest part of the question, weighted by rarity, that one of the best passages holds."""
    if question.is_overview:
        return 1.0 if ranked else 0.0
    best = [masks.get(candidate.occurrence.key, 0) for candidate in ranked[:_CONSIDERED]]
    return max((covered_share(question.terms, mask) for mask in best), default=0.0)
