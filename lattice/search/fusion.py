"""Makes one ranking of the channels' candidates. docs/search.md gives the reasons for the weights."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import NamedTuple, TypeVar

from lattice.cache.catalog import Catalog, Filters, Occurrence
from lattice.cache.extract import is_prose
from lattice.search.candidates import Candidate
from lattice.search.lexical import covered_share
from lattice.search.question import Question

SPREAD = {1: 0.4, -1: 0.2, 2: 0.2, -2: 0.2}
"""What a turn lends to the one so many turns later. Most goes to the reply, which holds the answer."""
SPREAD_SOURCES = 40
CONVERSATION_WEIGHT = 0.3
COVERAGE_WEIGHT = 0.3
IN_RANGE_FACTOR, IN_RANGE_BONUS = 2.0, 0.2
SPEAKER_FACTOR = 2.0
FULL_LENGTH, LENGTH_POWER = 300, 0.3
ASSISTANT = 1.0
RRF_OFFSET = 10

K = TypeVar("K")
Scores = dict[int, float]
"""By the key of a text."""


class Channel(NamedTuple):
    """With `prose_only`, a channel has no opinion of other texts, and its weight is not held against them."""

    name: str
    weight: float
    candidates: list[Candidate]
    prose_only: bool = False

    def scaled(self) -> Scores:
        return _scaled({candidate.occurrence.key: candidate.score for candidate in self.candidates})


class Fusion:
    def __init__(
        self,
        catalog: Catalog,
        filters: Filters,
        question: Question,
        channels: list[Channel],
        masks: Mapping[int, int],
    ) -> None:
        self._catalog = catalog
        self._filters = filters
        self._question = question
        self._channels = channels
        self._masks = masks
        self._candidates = {c.occurrence.key: c for channel in reversed(channels) for c in channel.candidates}

    def ranked(self, method: str) -> list[Candidate]:
        scores = _scaled(
            self._by_rank()
            if method == "rrf"
            else self._in_context(self._weighted([c.scaled() for c in self._channels]))
        )
        return [self._candidates[key]._replace(score=scores[key]) for key in _order(scores)]

    def _by_rank(self) -> Scores:
        """Each channel is put in context first: fusing a spread ranking with an unspread one loses most."""
        rankings = [_order(self._in_context(channel.scaled())) for channel in self._channels]
        return self._weighted(
            [{key: 1 / (RRF_OFFSET + n) for n, key in enumerate(keys, 1)} for keys in rankings]
        )

    def _weighted(self, by_channel: list[Scores]) -> Scores:
        total: Scores = defaultdict(float)
        for channel, scores in zip(self._channels, by_channel, strict=True):
            for key, score in scores.items():
                total[key] += channel.weight * score
        every = sum(channel.weight for channel in self._channels)
        general = sum(channel.weight for channel in self._channels if not channel.prose_only) or every
        return {key: score / (every if self._is_prose(key) else general) for key, score in total.items()}

    def _in_context(self, scores: Scores) -> Scores:
        terms = self._question.terms
        share = cache(partial(covered_share, terms))
        scores = {
            key: score * (1 + COVERAGE_WEIGHT * share(self._masks.get(key, 0)))
            for key, score in scores.items()
        }
        conversations = self._conversation_scores(scores, share)
        scores = _scaled(self._spread(scores) if len(terms) > 1 else scores)
        occurrences = ((key, self._candidates[key].occurrence) for key in scores)
        return {
            key: self._with_priors(
                found,
                scores[key] * (1 + CONVERSATION_WEIGHT * conversations.get(found.conversation or key, 0)),
            )
            for key, found in occurrences
        }

    def _conversation_scores(self, scores: Scores, share: Callable[[int], float]) -> dict[str | int, float]:
        """How much of the question a conversation's hits cover together. An artifact stands alone."""
        masks: dict[str | int, int] = defaultdict(int)
        for key in scores:
            masks[self._candidates[key].occurrence.conversation or key] |= self._masks.get(key, 0)
        return _scaled({conversation: share(mask) for conversation, mask in masks.items()})

    def _spread(self, scores: Scores) -> Scores:
        lent: dict[int, float] = defaultdict(float)
        for key in [key for key in _order(scores) if self._is_prose(key)][:SPREAD_SOURCES]:
            for distance, part in SPREAD.items():
                lent[(self._candidates[key].occurrence.event or 0) + distance] += part * scores[key]
        gains: Scores = defaultdict(float)
        for neighbour in sorted(
            self._catalog.events(lent, self._filters), key=lambda found: (found.conversation, found.time or 0)
        ):
            self._candidates.setdefault(neighbour.key, Candidate(neighbour, 0, 0.0))
            gains[neighbour.key] = max(gains[neighbour.key], lent[neighbour.event or 0])
        return {key: scores.get(key, 0) + gains.get(key, 0) for key in scores.keys() | gains.keys()}

    def _with_priors(self, found: Occurrence, score: float) -> float:
        dates = self._question.dates
        if dates and found.time is not None and dates[0] <= found.time < dates[1]:
            score = IN_RANGE_FACTOR * score + IN_RANGE_BONUS
        if found.name and any(term.word in found.name.lower().split() for term in self._question.terms):
            score *= SPEAKER_FACTOR
        if found.role == "assistant":
            score *= ASSISTANT
        return float(score * (min(found.length, FULL_LENGTH) / FULL_LENGTH) ** LENGTH_POWER)

    def _is_prose(self, key: int) -> bool:
        found = self._candidates[key].occurrence
        return is_prose(found.role, found.kind)


def _scaled(scores: Mapping[K, float]) -> dict[K, float]:
    best = max(scores.values(), default=0) or 1
    return {key: score / best for key, score in scores.items()}


def _order(scores: Scores) -> list[int]:
    return sorted(scores, key=lambda key: (-round(scores[key], 9), key))
