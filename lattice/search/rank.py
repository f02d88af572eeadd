"""Stage 3: makes one ranking of the channels' candidates. docs/search.md explains the weights."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache, partial
from itertools import islice
from typing import TypeVar

from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters, Occurrence
from lattice.search.candidates import Candidate, Ranking
from lattice.search.identifiers import exact_first
from lattice.search.matches import QueryTerm, densest, find_hits, fold
from lattice.search.options import SearchOptions
from lattice.search.parse import Question
from lattice.search.retrieve import Channel, Retrieved
from lattice.search.texts import Texts
from lattice.search.vocabulary import covered_share
from lattice.system import clock

NEIGHBOUR_SHARE = 0.2
"""What a message lends to each of the two before it and the two after it."""
ANSWER_SHARE = 0.6
"""What it lends to the next instead, if it asks something or the next is the assistant's reply."""
EXPLANATION_SHARE = 0.5
"""What the best of a run of thoughts, calls and outputs lends to the message that follows the run."""
_LENDERS = 4
"""The best third of the candidates lend to their neighbours, and this many more."""
COVERAGE_WEIGHT = 0.3
CONVERSATION_WEIGHT = 0.45
RRF_OFFSET = 10

IN_RANGE_FACTOR = 2.0
IN_RANGE_BONUS = 0.2
SPEAKER_FACTOR = 2.0
FACT_FACTOR = 1.5
UNEXPLAINED_FACTOR = 0.6
FULL_LENGTH = 300
LENGTH_POWER = 0.3

TOLD_LATER = 7 * clock.DAY
"""What happened on a day is often told in the days after it, which count in part."""
TOLD_LATER_SHARE = 0.6


_READ = 12
"""How many of the best texts are read to see how close together their words stand."""
_NEAR_CHARACTERS = 120
_SCATTERED = 0.4
"""The least part of its score that an output keeps."""


_IDENTIFIER_WEIGHT = 100.0
"""More than any terms together, so that an excerpt is centred on an identifier."""

K = TypeVar("K")
Scores = dict[int, float]
"""By the key of a text."""


def rank(
    cache: Cache, texts: Texts, question: Question, retrieved: Retrieved, options: SearchOptions
) -> Ranking:
    """Fuses the channels, and then reorders the best candidates by what their texts say."""
    ranked = _Fusion(cache, options.filters, question, retrieved).ranked(options.fusion)
    spellings = {form: QueryTerm(term.word, term.rarity) for term in question.terms for form in term.forms}
    if "bm25" in options.channels:
        if len(question.terms) > 1:
            ranked = _by_proximity(texts, ranked, spellings)
        ranked = exact_first(cache.index, retrieved.candidate_filter, texts, question, ranked)
    for name in question.identifiers:
        spellings[fold(name)] = QueryTerm(f"`{name}`", _IDENTIFIER_WEIGHT, anywhere=True)
    return Ranking(ranked, spellings, question, retrieved.term_masks)


class _Fusion:
    """Combines the channels' scores with what surrounds each candidate."""

    def __init__(self, opened: Cache, filters: Filters, question: Question, retrieved: Retrieved) -> None:
        self._occurrences = opened.catalog.occurrences
        self._filters = filters
        self._question = question
        self._channels = retrieved.channels
        self._masks = retrieved.term_masks
        self._share = cache(partial(covered_share, question.terms))
        self._candidates = dict(retrieved.candidates)

    def ranked(self, method: str) -> list[Candidate]:
        scores = _scaled(self._by_rank() if method == "rrf" else self._by_sum())
        return [replace(self._candidates[key], score=scores[key]) for key in _order(scores)]

    def _by_sum(self) -> Scores:
        return self._in_context(self._weighted([_channel_scores(channel) for channel in self._channels]))

    def _by_rank(self) -> Scores:
        """Fuses by reciprocal rank. Each channel is put in context first, since ranks cannot be later."""
        rankings = [_order(self._in_context(_channel_scores(channel))) for channel in self._channels]
        return self._weighted(
            [{key: 1 / (RRF_OFFSET + n) for n, key in enumerate(keys, 1)} for keys in rankings]
        )

    def _weighted(self, by_channel: list[Scores]) -> Scores:
        """Returns each text's weighted mean over the channels that could have found it."""
        total: Scores = defaultdict(float)
        for channel, scores in zip(self._channels, by_channel, strict=True):
            for key, score in scores.items():
                total[key] += channel.weight * score
        every = sum(channel.weight for channel in self._channels)
        general = sum(channel.weight for channel in self._channels if not channel.prose_only) or every
        return {key: score / (every if self._at(key).is_prose else general) for key, score in total.items()}

    def _in_context(self, scores: Scores) -> Scores:
        """Rewards covering much of the question, alone and as a conversation, and standing near a match."""
        together: dict[str | int, int] = defaultdict(int)
        for key in scores:
            together[self._at(key).conversation or key] |= self._masks.get(key, 0)
        shares = _scaled({conversation: self._share(mask) for conversation, mask in together.items()})
        scores = {
            k: s * (1 + COVERAGE_WEIGHT * self._share(self._masks.get(k, 0))) for k, s in scores.items()
        }
        if len(self._question.terms) > 1:  # Whoever looks up one word wants the texts that have it.
            scores = self._spread(scores)
        result = {}
        for key, score in _scaled(scores).items():
            found = self._at(key)
            support = 1 + CONVERSATION_WEIGHT * shares.get(found.conversation or key, 0)
            result[key] = _with_priors(self._question, found, score * support)
        return result

    def _spread(self, scores: Scores) -> Scores:
        """Lends part of the best scores to the messages around them, which may so become candidates."""
        lent: dict[int, float] = defaultdict(float)
        requests: dict[int, float] = {}
        outputs: dict[int, float] = {}
        for found in islice(map(self._at, _order(scores)), len(scores) // 3 + _LENDERS):
            score, following = scores[found.key], found.next_message or 0
            if found.is_prose:
                for distance in (-2, -1, 1, 2):
                    share = ANSWER_SHARE if distance == 1 and found.asks else NEIGHBOUR_SHARE
                    lent[(found.event or 0) + distance] += share * score
                if found.role == "user" and not found.asks:
                    requests[following] = (ANSWER_SHARE - NEIGHBOUR_SHARE) * score
            elif found.role != "system" and found.next_message is not None:
                outputs.setdefault(following, EXPLANATION_SHARE * score)
        gains: Scores = defaultdict(float)
        for neighbour in self._occurrences.of_events(lent.keys() | outputs.keys(), self._filters):
            event = neighbour.event or 0
            gain = lent[event]
            if neighbour.role == "assistant":
                gain += requests.get(event, 0) + outputs.get(event, 0)
            if gain > gains.get(neighbour.key, 0):
                gains[neighbour.key] = gain
                self._candidates.setdefault(neighbour.key, Candidate(neighbour, 0, 0.0))
        return {key: scores.get(key, 0) + gains.get(key, 0) for key in scores.keys() | gains.keys()}

    def _at(self, key: int) -> Occurrence:
        return self._candidates[key].occurrence


def _scaled(scores: Mapping[K, float]) -> dict[K, float]:
    """Divides the scores by the best."""
    best = max(scores.values(), default=0) or 1
    return {key: score / best for key, score in scores.items()}


def _order(scores: Scores) -> list[int]:
    """Returns the keys, best first, and the lower key first in a tie."""
    return sorted(sorted(scores), key=scores.__getitem__, reverse=True)


def _channel_scores(channel: Channel) -> Scores:
    return _scaled({candidate.key: candidate.score for candidate in channel.candidates})


def _with_priors(question: Question, found: Occurrence, score: float) -> float:
    """Adjusts a score by what makes a text a likelier answer apart from its words."""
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


def _by_proximity(
    texts: Texts, ranked: list[Candidate], spellings: Mapping[str, QueryTerm]
) -> list[Candidate]:
    """Moves down those of the best outputs in which the question's words lie far apart.

    The index has no positions, which would double its size, so the texts themselves are read.
    """
    head = [replace(c, score=c.score * _proximity_factor(texts, c, spellings)) for c in ranked[:_READ]]
    floor = ranked[_READ].score if len(ranked) > _READ else 0.0  # The unread must not gain by being unread.
    head = [replace(c, score=max(c.score, floor)) for c in sorted(head, key=lambda c: -c.score)]
    best = (head[0].score if head else 0) or 1
    return [Candidate(c.occurrence, c.start, c.score / best) for c in head + ranked[_READ:]]


def _proximity_factor(texts: Texts, candidate: Candidate, spellings: Mapping[str, QueryTerm]) -> float:
    if candidate.occurrence.is_prose or candidate.occurrence.length <= _NEAR_CHARACTERS:
        return 1.0
    hits = find_hits(texts.passage(candidate), spellings)
    anywhere = sum({hit.term.word: hit.term.weight for hit in hits}.values())
    together = densest(hits, _NEAR_CHARACTERS).weight / anywhere if anywhere else 1.0
    return _SCATTERED + (1 - _SCATTERED) * together**2
