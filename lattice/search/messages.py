"""Retrieves messages, which hold most answers: by the stems of their short passages, and by their vectors."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial

from msgspec import Struct
from tantivy import Query

from lattice.cache.build import Cache
from lattice.cache.embedders.registry import load_embedder
from lattice.cache.tables.vectors import Vectors
from lattice.cache.textindex import REPEATED, STEMS, PassageHit, TextIndex, any_of
from lattice.search.candidates import Candidate, CandidateFilter, Channel, Matcher, take_from_each
from lattice.search.coverage import Coverage, passage_masks, related_rarity
from lattice.search.options import SearchOptions
from lattice.search.parse import Question
from lattice.search.vocabulary import Term

_DEPTH = 120
"""How many messages a channel gives."""
_REPEAT_GAIN = 0.3
"""What a word adds by occurring again in a passage. As in BM25, further repeats add next to nothing."""
_RRF_OFFSET = 10


class Messages(Struct, frozen=True):
    """The messages that the channels found, each at its best passage, with the channels' fused score.

    A passage that has the whole question scores about 1. `masks` are each whole message's; see `coverage`.
    """

    candidates: dict[int, Candidate]
    masks: dict[int, int]
    passage_masks: dict[tuple[int, int], int]
    coverage: Coverage
    channels: list[Channel]
    nearest: Matcher | None
    """Gives the messages' cosines with the question, if there is a learned embedder."""


def find_messages(
    cache: Cache, question: Question, filters: Sequence[CandidateFilter], options: SearchOptions
) -> Messages:
    coverage = Coverage(question.terms, question.message_passages)
    depth = max(_DEPTH, options.limit)
    embedder = load_embedder(cache.embedder) if "vector" in options.channels else None
    by_words: list[Candidate] = []
    # A word's nearest hashed vector is its own, so that channel finds the words themselves too.
    if "bm25" in options.channels or ("vector" in options.channels and not embedder):
        by_words = take_from_each(filters, partial(_by_stems, cache.index, question), depth)
    words = {next(iter(t.forms)) if t.corrected else t.word: t.message_rarity for t in question.terms}
    nearest = embedder.compare(cache.table(Vectors), words) if embedder else None
    by_vectors = _by_vectors(nearest, filters, depth, by_words) if nearest else []

    by_passage = passage_masks(cache.index, question.terms, {found.key for found in by_words + by_vectors})
    masks: dict[int, int] = defaultdict(int)
    for (key, _), mask in by_passage.items():
        masks[key] |= mask

    channels = [
        Channel(
            "bm25",
            1 - embedder.share if embedder else 1,
            [Candidate(c.occurrence, c.start, c.score / coverage.whole) for c in by_words],
        )
    ]
    if embedder:
        channels.append(Channel("vector", embedder.share, by_vectors))
    return Messages(_fused(channels, options.fusion), dict(masks), by_passage, coverage, channels, nearest)


def _by_stems(
    index: TextIndex, question: Question, count: int, keys: Collection[int] | None
) -> list[PassageHit]:
    """Scores as BM25 does, but from weights worked out here: tantivy's own would count tool output too."""
    terms = [term for term in question.terms if term.stems or term.related]
    query = any_of(_term_query(index, term, question.message_passages) for term in terms)
    return index.best(index.within(query, keys), count) if terms else []


def _term_query(index: TextIndex, term: Term, passages: int) -> Query:
    worths = {stem: related_rarity(term, count, passages) for stem, count in term.related.items()}
    for stem in term.stems:
        worths |= {stem: term.message_rarity, stem + REPEATED: term.message_rarity * (1 + _REPEAT_GAIN)}
    return Query.disjunction_max_query(
        [Query.const_score_query(index.term(stem, STEMS), _exact(worth)) for stem, worth in worths.items()]
    )


def _exact(weight: float) -> float:
    """Rounds a weight so that 32-bit sums come out the same in any order."""
    return round(weight * 1024) / 1024


def _by_vectors(
    matcher: Matcher, filters: Sequence[CandidateFilter], depth: int, by_words: list[Candidate]
) -> list[Candidate]:
    nearest = take_from_each(filters, matcher, depth)
    # Just past its last candidate a cosine is still far from 0, so what the words found gets its own too.
    others = {found.key for found in by_words} - {found.key for found in nearest}
    return nearest + filters[0].admit(matcher(len(others), others))


def _fused(channels: list[Channel], method: str) -> dict[int, Candidate]:
    """Returns each message with its weighted score. The first channel chooses the passage."""
    candidates = {found.key: found for channel in reversed(channels) for found in channel.candidates}
    if len(channels) == 1:
        return candidates
    scale = max((found.score for found in channels[0].candidates), default=1.0)
    scores = dict.fromkeys(candidates, 0.0)
    for channel in channels:
        ranked = sorted(channel.candidates, key=lambda found: (-found.score, found.key))
        for rank, found in enumerate(ranked):
            score = scale * _RRF_OFFSET / (_RRF_OFFSET + rank) if method == "rrf" else found.score
            scores[found.key] += channel.weight * score
    return {key: Candidate(found.occurrence, found.start, scores[key]) for key, found in candidates.items()}
