"""An exact identifier outranks everything that only has its words."""

from collections import defaultdict
from collections.abc import Collection

from lattice.cache.textindex import PRIOR, Match, TextIndex, all_of
from lattice.cache.tokens import words_of
from lattice.passages import passage_at, readable
from lattice.search.candidates import Candidate, Sieve
from lattice.search.excerpts import Sought, find_hits, fold
from lattice.search.lexical import covered_share
from lattice.search.question import Question, content_words
from lattice.search.texts import Texts

_CHECKED = 16
"""For each identifier, how many of the fused candidates, and how many more of the index's, are read."""


def exact_first(
    index: TextIndex, sieve: Sieve, texts: Texts, question: Question, ranked: list[Candidate]
) -> list[Candidate]:
    """Lifts the candidates that spell an identifier exactly: above all others, if it is half the question."""
    candidates = {candidate.occurrence.key: candidate for candidate in ranked}
    lifts: dict[int, float] = defaultdict(float)
    for identifier in question.identifiers:
        share, outputs = _share(question, identifier), 0
        for suspect in _suspects(index, sieve, identifier, ranked):
            key, passage = (
                suspect.occurrence.key,
                passage_at(texts.load(suspect.occurrence).text, suspect.start),
            )
            if find_hits(readable(passage), {fold(identifier): Sought(identifier, 1.0)}):
                candidates[key] = suspect._replace(score=candidates[key].score if key in candidates else 0.0)
                # When more is asked than the name, a run of outputs that mention it must not bury the answer.
                outputs += share < 1 and not suspect.occurrence.is_prose
                lifts[key] += (1 if share >= 0.5 else share) / (
                    1 if suspect.occurrence.is_prose else max(1, outputs - 1)
                )
    if not lifts:
        return ranked
    scores = {key: candidate.score + lifts[key] for key, candidate in candidates.items()}
    best = max(scores.values()) or 1
    return [
        candidates[key]._replace(score=scores[key] / best) for key in sorted(scores, key=lambda k: -scores[k])
    ]


def _share(question: Question, identifier: str) -> float:
    """The part of what the store knows of the question that the identifier makes up."""
    words, known = content_words(identifier), [term for term in question.terms if term.forms]
    return (
        covered_share(known, sum(1 << n for n, term in enumerate(known) if term.word in words))
        if known
        else 1.0
    )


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
    keys = {candidate.occurrence.key for candidate in fused}
    return fused + [c for c in sieve.take(retrieve, _CHECKED) if c.occurrence.key not in keys]
