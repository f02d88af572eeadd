"""Stage 2: asks each channel for its best texts: BM25, vectors, and the summary tree."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from threading import Thread

from msgspec import Struct
from msgspec.structs import replace
from tantivy import Occur, Query

from lattice.cache.build import Cache
from lattice.cache.embedders.registry import load_embedder
from lattice.cache.occurrences import Filters, Occurrence
from lattice.cache.tables.chunks import Chunks
from lattice.cache.tables.events import Events
from lattice.cache.tables.vectors import Vectors
from lattice.cache.textindex import PRIOR, PassageHit, TextIndex, any_of
from lattice.search.candidates import Candidate, CandidateFilter, Matcher
from lattice.search.options import SearchOptions
from lattice.search.parse import Question
from lattice.search.summary_tree import Descent, descend
from lattice.search.vocabulary import Term, idf
from objects_format.derived import Summary

_DEPTH = 48
"""How many candidates a channel gives."""
_WIDENING = 2
"""How many times as far the channels look when they disagree."""
_COMPARED = 10
_BEAM = 2
_OVERVIEW_BEAM = 12
_TREE_WEIGHT = 0.05
_OTHER_FORMS = 0.3
"""What a second form of a word adds to a passage that already has one."""


class Channel(Struct, frozen=True):
    """A channel's candidates. One that is `prose_only` has no opinion of other texts."""

    name: str
    weight: float
    candidates: list[Candidate]
    prose_only: bool = False


class Retrieved(Struct, frozen=True):
    """What the channels found."""

    channels: list[Channel]
    candidates: dict[int, Candidate]
    """Each text that any channel found, by its key, at the passage that the first such channel chose."""
    term_masks: dict[int, int]
    """The question's terms that each of those passages has; see `vocabulary.has_term`."""
    candidate_filter: CandidateFilter
    descent: Descent
    widening: str | None
    """Why the channels looked further, if they did."""


def retrieve(cache: Cache, question: Question, options: SearchOptions) -> Retrieved:
    """Runs the channels that `options` names, and runs them deeper if they disagree."""
    scorers = _Scorers(cache, question, options)
    depth, beam = max(_DEPTH, options.limit), _BEAM
    scorers.score_in_parallel(depth)
    channels = scorers.channels(depth)
    if widening := _disagreement(channels, depth):
        channels = scorers.channels(depth * _WIDENING)
        beam *= _WIDENING

    descent = Descent([], [])
    if "tree" in options.channels:
        descent = descend(cache, question, _OVERVIEW_BEAM if question.is_overview else beam)
        filters = _within_dates(options.filters, question) if question.is_overview else options.filters
        channels.append(_tree_channel(cache, descent, filters, channels))

    candidates = {found.key: found for channel in reversed(channels) for found in channel.candidates}
    term_masks = _term_masks(cache.index, question.terms, candidates)
    return Retrieved(channels, candidates, term_masks, scorers.candidate_filter, descent, widening)


class _Scorers:
    """The two channels that score passages: BM25 and vectors."""

    def __init__(self, cache: Cache, question: Question, options: SearchOptions) -> None:
        self._wanted = options.channels
        self._embedder = load_embedder(cache.embedder)
        words = {
            next(iter(term.forms)) if term.corrected else term.word: term.rarity for term in question.terms
        }
        self._by_words = _ReadAhead(partial(_bm25, cache.index, question.terms))
        self._by_vectors = _ReadAhead(
            partial(self._embedder.nearest, cache.table(Vectors), cache.index, words)
        )
        self.candidate_filter = CandidateFilter(cache, options.filters, question.dates)
        self._filters = [self.candidate_filter]
        if question.dates and not question.is_overview:
            # The period's texts are also sought by themselves, since they may rank too low among all.
            self._filters.append(
                CandidateFilter(cache, _within_dates(options.filters, question), question.dates)
            )

    def score_in_parallel(self, depth: int) -> None:
        """Lets both channels read ahead at once, since tantivy releases the interpreter while it scores."""
        if "bm25" in self._wanted and "vector" in self._wanted:
            with meanwhile(partial(self._by_words, depth, self.candidate_filter.keys)):
                self.candidate_filter.take(self._by_vectors, self._vector_depth(depth))

    def channels(self, depth: int) -> list[Channel]:
        embedder = self._embedder
        channels = []
        if "bm25" in self._wanted:
            channels.append(Channel("bm25", 1 - embedder.share, self._take(self._by_words, depth)))
        if "vector" in self._wanted:
            nearest = self._take(self._by_vectors, self._vector_depth(depth))
            if embedder.is_dense and channels:
                # Just past its last candidate a cosine is still far from 0, so BM25's finds get theirs too.
                others = _keys(channels[0].candidates) - _keys(nearest)
                nearest += self.candidate_filter.admit(self._by_vectors(len(others), others))
            channels.append(Channel("vector", embedder.share, nearest, prose_only=True))
        return channels

    def _vector_depth(self, depth: int) -> int:
        return depth if self._embedder.is_dense else depth // 2

    def _take(self, matcher: Matcher, depth: int) -> list[Candidate]:
        found: dict[int, Candidate] = {}
        for candidate_filter in self._filters:
            found |= {candidate.key: candidate for candidate in candidate_filter.take(matcher, depth)}
        return list(found.values())


class _ReadAhead:
    """A matcher that keeps enough for a widening, since scoring costs the same however many are kept."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._asked: dict[frozenset[int] | None, int] = {}
        self._hits: dict[frozenset[int] | None, list[PassageHit]] = {}

    def __call__(self, count: int, keys: Collection[int] | None) -> list[PassageHit]:
        among = None if keys is None else frozenset(keys)
        if among not in self._hits or self._asked[among] < count:
            self._asked[among] = count * _WIDENING
            self._hits[among] = self._matcher(count * _WIDENING, keys)
        return self._hits[among][:count]


def _bm25(index: TextIndex, terms: list[Term], count: int, keys: Collection[int] | None) -> list[PassageHit]:
    queries = [_term_query(index, term) for term in terms if term.forms]
    return index.best(index.within(any_of(queries), keys), count, PRIOR) if queries else []


def _term_query(index: TextIndex, term: Term) -> Query:
    """Returns a query in which each form weighs as the term does, or a rare form would dominate."""
    forms = [
        Query.boost_query(index.term(form), term.rarity / idf(count, len(index)))
        for form, count in term.forms.items()
    ]
    return forms[0] if len(forms) == 1 else Query.disjunction_max_query(forms, _OTHER_FORMS)


def _term_masks(index: TextIndex, terms: list[Term], candidates: Mapping[int, Candidate]) -> dict[int, int]:
    """Returns, for each candidate's passage, a bit for each term that it has.

    One query answers for all: each term scores its own power of two, so a score is a set of terms.
    """
    query = index.members(candidates.keys())
    for number, term in enumerate(terms):
        bit = Query.const_score_query(any_of(map(index.term, term.forms)), 1 << number)
        # Nested, each term skips to the candidates. Side by side, all its postings would be read.
        query = Query.boolean_query([(Occur.Must, query), (Occur.Should, bit)])
    hits = index.all_matches(query)
    return {hit.key: int(hit.score) for hit in hits if candidates[hit.key].start == hit.start}


def _disagreement(channels: list[Channel], depth: int) -> str | None:
    """Returns why to look further: neither channel found the other's best messages, and there are more."""
    if len(channels) < 2 or all(len(channel.candidates) < depth for channel in channels):
        return None
    first, second = map(_prose_keys, channels)
    if (
        not first
        or not second
        or set(first[:_COMPARED]) & set(second)
        or set(second[:_COMPARED]) & set(first)
    ):
        return None
    return (
        f"{channels[0].name} and {channels[1].name} share none of their best {_COMPARED} messages; "
        f"looked {_WIDENING} times as far"
    )


def _tree_channel(cache: Cache, descent: Descent, filters: Filters, others: list[Channel]) -> Channel:
    """Returns the messages of the best episodes that another channel found too.

    When the others found nothing, as for an overview, each episode offers its first request and last reply.
    """
    known = {candidate.key for channel in others for candidate in channel.candidates}
    candidates: dict[int, Candidate] = {}
    episodes_seen: Counter[str | None] = Counter()
    for scored in descent.episodes:
        episode = scored.branch.summary
        messages = _messages_in(cache, episode, filters, known)
        if known:
            offered = [Candidate(message, 0, scored.score) for message in messages]
        else:
            episodes_seen[episode.conversation] += 1  # Better many conversations than one many times.
            offered = _request_and_reply(messages, scored.score / episodes_seen[episode.conversation])
        for candidate in offered:
            candidates.setdefault(candidate.key, candidate)
    return Channel("tree", _TREE_WEIGHT, list(candidates.values()), prose_only=True)


def _messages_in(cache: Cache, episode: Summary, filters: Filters, keys: set[int]) -> list[Occurrence]:
    """Returns an episode's messages that pass the filters: those among `keys`, or all if that is empty."""
    if episode.conversation is None or episode.record is None:
        return []
    chunk = cache.table(Chunks).holding(episode.conversation, episode.record)
    if chunk is None:
        return []
    prose = cache.table(Events).prose_in_run(chunk, episode.record, episode.events)
    events = [event for event, key in prose.items() if not keys or key in keys]
    return cache.catalog.occurrences.of_events(events, filters)


def _request_and_reply(messages: list[Occurrence], score: float) -> list[Candidate]:
    requests = [Candidate(message, 0, score) for message in messages if message.role == "user"]
    replies = [Candidate(message, 0, score / 2) for message in messages if message.role != "user"]
    return requests[:1] + replies[-1:]


def _within_dates(filters: Filters, question: Question) -> Filters:
    """Returns the filters, narrowed to the period that the question names."""
    assert question.dates is not None
    start, end = question.dates
    return replace(filters, since=max(start, filters.since or 0), until=min(end, filters.until or end))


def _keys(candidates: list[Candidate]) -> set[int]:
    return {candidate.key for candidate in candidates}


def _prose_keys(channel: Channel) -> list[int]:
    return [candidate.key for candidate in channel.candidates if candidate.occurrence.is_prose]


@contextmanager
def meanwhile(work: Callable[[], object]) -> Iterator[None]:
    """Runs `work` on a thread during the block, waits for it, and raises what it raised.

    Importing `concurrent.futures` for this would add 7 ms to every search.
    """
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            work()
        except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread.
            errors.append(error)

    thread = Thread(target=attempt)
    thread.start()
    try:
        yield
    finally:
        thread.join()
    if errors:
        raise errors[0]
