"""Makes one ranking of the channels' candidates. docs/search.md gives the reasons for the weights."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache, partial
from itertools import islice
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.catalog import Catalog
from lattice.cache.occurrences import Filters, Occurrence
from lattice.search.candidates import Candidate
from lattice.search.lexical import covered_share
from lattice.search.priors import with_priors
from lattice.search.question import Question

NEIGHBOUR_SHARE = 0.2
"""What a message lends to each of the two before it and the two after it."""
ANSWER_SHARE = 0.6
"""What it lends to the next instead, if it asks something or the next is the assistant's reply."""
EXPLANATION_SHARE = 0.5
"""What the best of a run of thoughts, calls and outputs lends to the message that follows the run."""
_LENDERS = 4
"""So many of the best candidates lend, and a third of all besides."""
COVERAGE_WEIGHT, CONVERSATION_WEIGHT = 0.3, 0.45
RRF_OFFSET = 10

K = TypeVar("K")
Scores = dict[int, float]
"""By the key of a text."""


class Channel(Struct, frozen=True):
    """A `prose_only` channel has no opinion of other texts, so its weight is not held against them."""

    name: str
    weight: float
    candidates: list[Candidate]
    prose_only: bool = False

    def scaled(self) -> Scores:
        return _scaled({candidate.occurrence.key: candidate.score for candidate in self.candidates})


class Fusion:
    """`masks` say which of the question's terms each candidate has."""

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
        self._share = cache(partial(covered_share, question.terms))
        self._candidates = {c.occurrence.key: c for channel in reversed(channels) for c in channel.candidates}

    def ranked(self, method: str) -> list[Candidate]:
        scores = _scaled(self._by_rank() if method == "rrf" else self._by_sum())
        return [replace(self._candidates[key], score=scores[key]) for key in _order(scores)]

    def _by_sum(self) -> Scores:
        return self._in_context(self._weighted([channel.scaled() for channel in self._channels]))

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
            result[key] = with_priors(self._question, found, score * support)
        return result

    def _spread(self, scores: Scores) -> Scores:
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
        for neighbour in self._catalog.occurrences.of_events(lent.keys() | outputs.keys(), self._filters):
            event, is_reply = neighbour.event or 0, neighbour.role == "assistant"
            gain = lent[event] + (requests.get(event, 0) + outputs.get(event, 0)) * is_reply
            if gain > gains.get(neighbour.key, 0):
                gains[neighbour.key] = gain
                self._candidates.setdefault(neighbour.key, Candidate(neighbour, 0, 0.0))
        return {key: scores.get(key, 0) + gains.get(key, 0) for key in scores.keys() | gains.keys()}

    def _at(self, key: int) -> Occurrence:
        return self._candidates[key].occurrence


def _scaled(scores: Mapping[K, float]) -> dict[K, float]:
    best = max(scores.values(), default=0) or 1
    return {key: score / best for key, score in scores.items()}


def _order(scores: Scores) -> list[int]:
    return sorted(sorted(scores), key=scores.__getitem__, reverse=True)
