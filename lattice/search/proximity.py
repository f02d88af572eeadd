"""In a long output, words that stand together mean more than the same words scattered through it."""

from collections.abc import Mapping

from msgspec.structs import replace

from lattice.search.candidates import Candidate
from lattice.search.excerpts import QueryTerm, densest, find_hits
from lattice.search.texts import Texts
from lattice.text.passages import passage_at, readable

_READ = 12
_NEAR_CHARACTERS = 120
_SCATTERED = 0.4
"""The least part of its score that an output keeps."""


def by_nearness(texts: Texts, ranked: list[Candidate], sought: Mapping[str, QueryTerm]) -> list[Candidate]:
    """Reorders the best outputs among the places that they and the best messages hold.

    The index has no positions, which would double its size, so the texts themselves are read.
    """
    head = [replace(c, score=c.score * _factor(texts, c, sought)) for c in ranked[:_READ]]
    floor = ranked[_READ].score if len(ranked) > _READ else 0.0  # The unread must not gain by being unread.
    head = [replace(c, score=max(c.score, floor)) for c in sorted(head, key=lambda c: -c.score)]
    best = (head[0].score if head else 0) or 1
    return [Candidate(c.occurrence, c.start, c.score / best) for c in head + ranked[_READ:]]


def _factor(texts: Texts, candidate: Candidate, sought: Mapping[str, QueryTerm]) -> float:
    if candidate.occurrence.is_prose or candidate.occurrence.length <= _NEAR_CHARACTERS:
        return 1.0
    hits = find_hits(readable(passage_at(texts.load(candidate.occurrence).text, candidate.start)), sought)
    anywhere = sum({hit.sought.term: hit.sought.weight for hit in hits}.values())
    together = densest(hits, _NEAR_CHARACTERS).weight / anywhere if anywhere else 1.0
    return _SCATTERED + (1 - _SCATTERED) * together**2
