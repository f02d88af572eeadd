"""The last step of ranking: an exact identifier outranks everything that only has its words."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice

from msgspec.structs import replace

from lattice.cache.terms import names_of, words_of
from lattice.cache.textindex import NAMES, PassageHit, TextIndex, all_of
from lattice.search.candidates import Candidate, CandidateFilter
from lattice.search.matches import QueryTerm, find_hits, fold
from lattice.search.parse import Question, content_words
from lattice.search.phrase import locate
from lattice.search.texts import Texts
from lattice.text.passages import passage_at, readable

_FULL_LIFT = 1.1
_LEAST_SHARE = 0.25
"""A name that is less of the question than this is only mentioned in passing."""
_WANTED = 12
_MOST_READ = 100
"""For each identifier, how many texts that spell it are sought, and how many are read to find them."""
_ASKED_FIRST = 48
"""The index is asked about this many of the ranked texts before the rest, which are seldom needed."""


def exact_first(
    index: TextIndex,
    candidate_filter: CandidateFilter,
    texts: Texts,
    question: Question,
    ranked: list[Candidate],
) -> list[Candidate]:
    """Lifts the candidates that spell an identifier exactly: above all others, if it is half the question."""
    candidates = {candidate.key: candidate for candidate in ranked}
    lifts: dict[int, float] = defaultdict(float)
    for identifier in question.identifiers:
        share, outputs = _share(question, identifier), 0
        if share < _LEAST_SHARE:
            continue
        possible = islice(_with_its_words(index, candidate_filter, identifier, ranked), _MOST_READ)
        spelled = (_spelling(texts, candidate, identifier) for candidate in possible)
        for exact in islice(filter(None, spelled), _WANTED):
            key, is_prose = exact.key, exact.occurrence.is_prose
            candidates[key] = replace(exact, score=candidates[key].score if key in candidates else 0.0)
            lift = _FULL_LIFT if share >= 0.5 else share
            if share < 1 and not is_prose:
                # When more is asked than the name, a run of outputs that mention it must not bury the answer.
                outputs += 1
                lift /= max(1, outputs - 1)
            lifts[key] += lift
    if not lifts:
        return ranked
    scores = {key: candidate.score + lifts[key] for key, candidate in candidates.items()}
    best = max(scores.values()) or 1
    return [
        replace(candidates[key], score=scores[key] / best) for key in sorted(scores, key=lambda k: -scores[k])
    ]


def _share(question: Question, identifier: str) -> float:
    """Returns the identifier's share of the question, by the rarity of the words that the store knows."""
    words, known = content_words(identifier), [term for term in question.terms if term.forms]
    whole = sum(term.rarity for term in known)
    return sum(term.rarity for term in known if term.word in words) / whole if known else 1.0


def _spelling(texts: Texts, candidate: Candidate, identifier: str) -> Candidate | None:
    """Returns the candidate at a passage that spells the identifier, and not just a longer one, or None."""
    text = texts.load(candidate.occurrence).text
    start = locate(text, identifier, candidate.start)
    passage = "" if start is None else readable(passage_at(text, start))
    runs_on = re.compile(r"[_.-]\w" if "." in identifier else r"[_-]\w")
    hits = find_hits(passage, {fold(identifier): QueryTerm(identifier, 1.0)})
    is_spelled = any(not runs_on.match(passage, hit.end) for hit in hits)
    return replace(candidate, start=start or 0) if is_spelled else None


def _with_its_words(
    index: TextIndex, candidate_filter: CandidateFilter, identifier: str, ranked: list[Candidate]
) -> Iterator[Candidate]:
    """Yields the texts with all of the identifier's words: the ranked ones in their order, then the rest."""
    names = names_of(identifier)
    required = [*map(index.term, words_of(identifier)), *(index.term(name, NAMES) for name in names)]
    if not required:
        return

    def retrieve(count: int, keys: Collection[int] | None) -> list[PassageHit]:
        return index.best(index.within(all_of(required), keys), count)

    starts: dict[int, int] = {}
    for group in filter(None, (ranked[:_ASKED_FIRST], ranked[_ASKED_FIRST:])):
        starts |= {m.key: m.start for m in retrieve(len(group), [c.key for c in group])}
        yield from (replace(c, start=starts[c.key]) for c in group if c.key in starts)
    yield from (c for c in candidate_filter.stream(retrieve, _MOST_READ) if c.key not in starts)
