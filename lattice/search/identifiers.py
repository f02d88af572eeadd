"""An exact identifier outranks everything that only has its words."""

import re
from collections import Counter
from collections.abc import Collection

from lattice.cache.textindex import PRIOR, Match, TextIndex, all_of
from lattice.cache.tokens import words_of
from lattice.passages import passage_at, readable
from lattice.search.candidates import Candidate, Sieve
from lattice.search.question import Question
from lattice.search.texts import Texts

_CHECKED = 16
"""For each identifier, how many of the fused candidates, and how many more of the index's, are read."""


def exact_first(
    index: TextIndex, sieve: Sieve, texts: Texts, question: Question, ranked: list[Candidate]
) -> list[Candidate]:
    """Lifts each candidate by the share of the question's identifiers that it spells exactly."""
    candidates = {candidate.occurrence.key: candidate for candidate in ranked}
    spelled: Counter[int] = Counter()
    for identifier in question.identifiers:
        exact = re.compile(rf"(?<![^\W_]){re.escape(identifier)}(?![^\W_])", re.IGNORECASE | re.ASCII)
        for suspect in _suspects(index, sieve, identifier, ranked):
            key = suspect.occurrence.key
            if exact.search(readable(passage_at(texts.load(suspect.occurrence).text, suspect.start))):
                candidates[key] = suspect._replace(score=candidates[key].score if key in candidates else 0.0)
                spelled[key] += 1
    if not spelled:
        return ranked
    scores = {key: c.score + spelled[key] / len(question.identifiers) for key, c in candidates.items()}
    best = max(scores.values())
    return [
        candidates[key]._replace(score=scores[key] / best) for key in sorted(scores, key=lambda k: -scores[k])
    ]


def _suspects(index: TextIndex, sieve: Sieve, identifier: str, ranked: list[Candidate]) -> list[Candidate]:
    """The candidates with all of the identifier's words, each at the passage that has them."""
    words = words_of(identifier)
    if not words:
        return []
    query = all_of(map(index.term, words))

    def retrieve(count: int, keys: Collection[int] | None) -> list[Match]:
        return index.best(index.within(query, keys), count, PRIOR)

    starts = (
        {match.key: match.start for match in retrieve(len(ranked), [c.occurrence.key for c in ranked])}
        if ranked
        else {}
    )
    fused = [c._replace(start=starts[c.occurrence.key]) for c in ranked if c.occurrence.key in starts][
        :_CHECKED
    ]
    return list({c.occurrence.key: c for c in [*sieve.take(retrieve, _CHECKED), *fused]}.values())
