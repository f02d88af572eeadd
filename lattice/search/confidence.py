"""How sure a search is that the store knows the answer."""

from collections.abc import Mapping

from lattice.cache.terms import is_unspaced
from lattice.search.candidates import Candidate
from lattice.search.question import Question, Term, idf

THRESHOLD = 0.33
_CONSIDERED = 10
_LONE_WORD = 0.8
_ASSUMED_PASSAGES = 20
"""In a tiny store every word looks common. Rarity is judged as if it had this many passages more."""

# What a word that the store has never seen counts against it. A strange name means another subject;
# a strange ordinary word may be a paraphrase; a strange pair of CJK characters may span two words.
_UNKNOWN_NAME, _UNKNOWN_WORD, _UNKNOWN_PAIR = 4.0, 0.5, 0.25


def confidence(question: Question, ranked: list[Candidate], masks: Mapping[int, int], passages: int) -> float:
    """The largest part of the question, by rarity, that one of the best passages and its neighbours hold."""
    if question.is_overview:
        return 1.0 if ranked else 0.0
    weights = [_weight(term, passages) for term in question.terms]
    by_event = {c.occurrence.event: masks.get(c.occurrence.key, 0) for c in ranked if c.occurrence.is_prose}
    best = 0.0
    for found in (candidate.occurrence for candidate in ranked[:_CONSIDERED]):
        mask, event = masks.get(found.key, 0), found.event or 0
        mask |= by_event.get(event - 1, 0) | by_event.get(event + 1, 0)
        best = max(best, sum(weight for n, weight in enumerate(weights) if mask >> n & 1))
    # One word in common is too easily chance when more was asked.
    return best / sum(weights) * (_LONE_WORD if best in weights and len(weights) > 2 else 1) if best else 0.0


def _weight(term: Term, passages: int) -> float:
    rarity = term.weight * idf(min(sum(term.forms.values()), passages), passages + _ASSUMED_PASSAGES)
    if term.forms:
        return rarity
    return rarity * (
        _UNKNOWN_NAME if term.is_name else _UNKNOWN_PAIR if is_unspaced(term.word) else _UNKNOWN_WORD
    )
