"""Runs the channels for a question, and widens them when they disagree."""

from collections import Counter
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from lattice.cache.embedders import load_embedder
from lattice.cache.extract import id_number, is_prose
from lattice.cache.manager import Cache
from lattice.cache.textindex import Match
from lattice.search import lexical
from lattice.search.candidates import Candidate, Retrieve, Sieve
from lattice.search.fusion import Channel
from lattice.search.options import SearchOptions
from lattice.search.question import Question
from lattice.search.tree import Descent, descend

DEPTH = 100
BEAM, OVERVIEW_BEAM = 2, 12
TREE_WEIGHT = 0.05
WIDENING = 3
_COMPARED = 10


class Retrieved(NamedTuple):
    channels: list[Channel]
    descent: Descent
    widening: str | None = None


class Retrieval:
    def __init__(self, cache: Cache, question: Question, options: SearchOptions) -> None:
        self._cache = cache
        self._question = question
        self._options = options
        self.sieve = Sieve(cache, options.filters, question.dates)
        self._sieves = [self.sieve, *self._dated_sieve()]

    def _dated_sieve(self) -> list[Sieve]:
        """A second pass within the question's dates, whose texts may rank too low to be found otherwise."""
        dates, filters = self._question.dates, self._options.filters
        if dates is None or self._question.is_overview:
            return []
        since, until = max(dates[0], filters.since or 0), min(dates[1], filters.until or dates[1])
        return [Sieve(self._cache, replace(filters, since=since, until=until), dates)]

    def run(self) -> Retrieved:
        depth = max(DEPTH, self._options.limit)
        retrieved = self._run(depth, BEAM)
        reason = _disagreement(retrieved.channels, depth)
        if reason is None:
            return retrieved
        widened = self._run(depth * WIDENING, BEAM * WIDENING)
        return widened._replace(widening=f"{reason}; looked {WIDENING} times as far")

    def _run(self, depth: int, beam: int) -> Retrieved:
        cache, terms, wanted = self._cache, self._question.terms, self._options.channels
        embedder = load_embedder(cache.embedder)
        words = {term.word: term.rarity for term in terms}

        def by_words(count: int, keys: Collection[int] | None) -> list[Match]:
            return lexical.bm25(cache.index, terms, count, keys)

        def by_vectors(count: int, keys: Collection[int] | None) -> list[Match]:
            return embedder.nearest(cache.catalog, cache.index, words, count, keys)

        channels, descent = [], Descent([], [])
        if "bm25" in wanted:
            channels.append(Channel("bm25", 1 - embedder.share, self._take(by_words, depth)))
        if "vector" in wanted:
            channels.append(Channel("vector", embedder.share, self._take(by_vectors, depth), prose_only=True))
        if "tree" in wanted:
            descent = descend(
                cache.contents, self._question, OVERVIEW_BEAM if self._question.is_overview else beam
            )
            channels.append(
                Channel("tree", TREE_WEIGHT, self._from_episodes(descent, channels), prose_only=True)
            )
        return Retrieved(channels, descent)

    def _take(self, retrieve: Retrieve, depth: int) -> list[Candidate]:
        found = {c.occurrence.key: c for sieve in self._sieves for c in sieve.take(retrieve, depth)}
        return list(found.values())

    def _from_episodes(self, descent: Descent, others: list[Channel]) -> list[Candidate]:
        """An episode vouches for those of its messages that another channel found.

        With no such channel, as in an overview, it offers its opening request and its last reply.
        """
        known = {candidate.occurrence.key for channel in others for candidate in channel.candidates}
        dates = self._question.dates if self._question.is_overview else None
        candidates: dict[int, Candidate] = {}
        repeats: Counter[str] = Counter()
        for score, branch in descent.episodes:
            episode = branch.summary
            conversation, record = episode.conversation or "", id_number(episode.record or "0")
            events = self._cache.catalog.events_from(
                conversation, record, episode.events, self._options.filters
            )
            said = [
                e
                for e in events
                if is_prose(e.role, e.kind) and (not dates or dates[0] <= (e.time or 0) < dates[1])
            ]
            if known:
                offered = [(event, score) for event in said if event.key in known]
            else:
                repeats[conversation] += 1  # An overview should name many conversations, not one many times.
                asked = islice((event for event in said if event.role == "user"), 1)
                answered = islice((event for event in reversed(said) if event.role != "user"), 1)
                score /= repeats[conversation]
                offered = [*((event, score) for event in asked), *((event, score / 2) for event in answered)]
            for event, value in offered:
                candidates.setdefault(event.key, Candidate(event, 0, value))
        return list(candidates.values())


def _disagreement(channels: list[Channel], depth: int) -> str | None:
    """Why to look further, if the first two channels' best messages differ and there is further to look."""
    if len(channels) < 2 or all(len(channel.candidates) < depth for channel in channels):
        return None
    first, second = (
        set(
            islice(
                (
                    c.occurrence.key
                    for c in channel.candidates
                    if is_prose(c.occurrence.role, c.occurrence.kind)
                ),
                _COMPARED,
            )
        )
        for channel in channels[:2]
    )
    if not first or not second or first & second:
        return None
    return f"{channels[0].name} and {channels[1].name} share none of their best {_COMPARED} messages"
