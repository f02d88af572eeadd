"""Runs the channels for a question, and widens them when they disagree."""

from collections import Counter
from collections.abc import Collection
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.cache.embedders.registry import load_embedder
from lattice.cache.occurrences import Filters, Occurrence
from lattice.cache.tables.chunks import Chunks
from lattice.cache.tables.events import Events
from lattice.cache.tables.vectors import Vectors
from lattice.cache.textindex import PassageHit
from lattice.search import lexical
from lattice.search.background import meanwhile
from lattice.search.candidates import Candidate, CandidateFilter, Retrieve
from lattice.search.fusion import Channel
from lattice.search.options import SearchOptions
from lattice.search.question import Question
from lattice.search.tree import Descent, descend
from objects_format.derived import Summary

DEPTH = 48
BEAM, OVERVIEW_BEAM = 2, 12
TREE_WEIGHT = 0.05
WIDENING = 2
_COMPARED = 10


class Retrieved(Struct, frozen=True):
    channels: list[Channel]
    descent: Descent
    widening: str | None = None


class Retrieval:
    def __init__(self, cache: Cache, question: Question, options: SearchOptions) -> None:
        self._cache = cache
        self._question = question
        self._options = options
        self._embedder = load_embedder(cache.embedder)
        words = {next(iter(t.forms)) if t.corrected else t.word: t.rarity for t in question.terms}
        self._by_words = _reading_ahead(partial(lexical.bm25, cache.index, question.terms))
        self._by_vectors = _reading_ahead(
            partial(self._embedder.nearest, cache.table(Vectors), cache.index, words)
        )
        self.sieve = CandidateFilter(cache, options.filters, question.dates)
        self._sieves = [self.sieve]
        if question.dates and not question.is_overview:  # Its texts may rank too low to be found otherwise.
            self._sieves.append(CandidateFilter(cache, self._within_dates(), question.dates))

    def _within_dates(self) -> Filters:
        assert self._question.dates is not None
        filters, (start, end) = self._options.filters, self._question.dates
        return replace(filters, since=max(start, filters.since or 0), until=min(end, filters.until or end))

    def run(self) -> Retrieved:
        depth, beam = max(DEPTH, self._options.limit), BEAM
        if {"bm25", "vector"} <= {*self._options.channels}:
            self._score_both(depth)
        channels = self._match(depth)
        if widening := _disagreement(channels, depth):
            channels, beam = self._match(depth * WIDENING), beam * WIDENING
            widening += f"; looked {WIDENING} times as far"
        if "tree" not in self._options.channels:
            return Retrieved(channels, Descent([], []), widening)
        descent = descend(self._cache, self._question, OVERVIEW_BEAM if self._question.is_overview else beam)
        tree = Channel("tree", TREE_WEIGHT, self._from_episodes(descent, channels), prose_only=True)
        return Retrieved([*channels, tree], descent, widening)

    def _score_both(self, depth: int) -> None:
        """Fills both channels' read-ahead at once: tantivy lets go of the interpreter while it scores."""
        with meanwhile(partial(self._by_words, depth, self.sieve.keys)):
            self.sieve.take(self._by_vectors, self._vector_depth(depth))

    def _vector_depth(self, depth: int) -> int:
        return depth if self._embedder.is_dense else depth // 2

    def _match(self, depth: int) -> list[Channel]:
        embedder, wanted = self._embedder, self._options.channels
        channels: list[Channel] = []
        if "bm25" in wanted:
            channels.append(Channel("bm25", 1 - embedder.share, self._take(self._by_words, depth)))
        if "vector" in wanted:
            nearest = self._take(self._by_vectors, self._vector_depth(depth))
            if embedder.is_dense and channels:  # Just past its last candidate, a cosine is still far from 0.
                others = _keys(channels[0].candidates) - _keys(nearest)
                nearest += self.sieve.admit(self._by_vectors(len(others), others))
            channels.append(Channel("vector", embedder.share, nearest, prose_only=True))
        return channels

    def _take(self, retrieve: Retrieve, depth: int) -> list[Candidate]:
        found = {c.occurrence.key: c for sieve in self._sieves for c in sieve.take(retrieve, depth)}
        return list(found.values())

    def _from_episodes(self, descent: Descent, others: list[Channel]) -> list[Candidate]:
        """An episode vouches for those of its messages that another channel found.

        When they found none, as for an overview, it offers its opening request and its last reply.
        """
        known = {key for channel in others for key in _keys(channel.candidates)}
        candidates: dict[int, Candidate] = {}
        repeats: Counter[str | None] = Counter()
        for score, branch in descent.episodes:
            said = self._messages_in(branch.summary, known)
            if known:
                offered = [Candidate(message, 0, score) for message in said]
            else:
                repeats[branch.summary.conversation] += 1  # Better many conversations than one many times.
                offered = _ends(said, score / repeats[branch.summary.conversation])
            for candidate in offered:
                candidates.setdefault(candidate.occurrence.key, candidate)
        return list(candidates.values())

    def _messages_in(self, episode: Summary, keys: set[int]) -> list[Occurrence]:
        """Those with one of `keys`, if there are any."""
        catalog = self._cache.catalog
        chunk = catalog.table(Chunks).holding(episode.conversation or "", episode.record or "")
        if chunk is None or episode.record is None:
            return []
        run = catalog.table(Events).prose_in_run(chunk, episode.record, episode.events)
        filters = self._within_dates() if self._question.is_overview else self._options.filters
        return catalog.occurrences.of_events(
            [event for event, key in run.items() if not keys or key in keys], filters
        )


def _reading_ahead(retrieve: Retrieve) -> Retrieve:
    """Scoring costs the same however many matches are kept, so enough are kept for a widening."""
    kept: dict[frozenset[int] | None, tuple[int, list[PassageHit]]] = {}

    def retrieve_once(count: int, keys: Collection[int] | None) -> list[PassageHit]:
        among = None if keys is None else frozenset(keys)
        if among not in kept or kept[among][0] < count:
            kept[among] = count * WIDENING, retrieve(count * WIDENING, keys)
        return kept[among][1][:count]

    return retrieve_once


def _ends(said: list[Occurrence], score: float) -> list[Candidate]:
    asked = [Candidate(message, 0, score) for message in said if message.role == "user"]
    return asked[:1] + [Candidate(message, 0, score / 2) for message in said if message.role != "user"][-1:]


def _keys(candidates: list[Candidate]) -> set[int]:
    return {candidate.occurrence.key for candidate in candidates}


def _disagreement(channels: list[Channel], depth: int) -> str | None:
    """Why to look further, if neither channel found any of the other's best messages and there are more."""
    if len(channels) < 2 or all(len(channel.candidates) < depth for channel in channels):
        return None
    first, second = (
        [c.occurrence.key for c in channel.candidates if c.occurrence.is_prose] for channel in channels
    )
    if not first or not second or {*first[:_COMPARED]} & {*second} or {*second[:_COMPARED]} & {*first}:
        return None
    return f"{channels[0].name} and {channels[1].name} share none of their best {_COMPARED} messages"
