"""One search, from the question to the bundle."""

from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.search import evidence, tracing
from lattice.search.candidates import Candidate, CandidateFilter
from lattice.search.confidence import THRESHOLD, confidence
from lattice.search.copies import without_copies
from lattice.search.corrections import with_corrections
from lattice.search.excerpts import QueryTerm, fold
from lattice.search.fusion import Fusion
from lattice.search.identifiers import exact_first
from lattice.search.lexical import coverage
from lattice.search.options import SearchOptions
from lattice.search.phrase import find_phrase
from lattice.search.proximity import by_nearness
from lattice.search.question import read_question
from lattice.search.results import Bundle, Trace
from lattice.search.retrieval import Retrieval
from lattice.search.texts import Texts
from lattice.search.vocabulary import Vocabulary
from lattice.system import clock

WEAKEST_SHOWN = 0.2
"""A result with less than this part of the best score is noise, unless the caller asks for everything."""

_ROOM_FOR_COPIES = 2
"""An output may be found both in a log and as an artifact, so twice the results asked for are read."""


class _Ranking(Struct, frozen=True):
    candidates: list[Candidate]
    confidence: float
    sought: dict[str, QueryTerm]


def search(cache: Cache, query: str, options: SearchOptions) -> Bundle:
    query = query.encode("utf-8", "replace").decode()
    texts, trace = Texts(cache), Trace() if options.debug else None
    if options.phrase:
        ranking = _by_phrase(cache, texts, query, options)
    else:
        ranking = _by_rank(cache, texts, query, options, trace)
    abstained = not ranking.candidates or (options.abstain and ranking.confidence < THRESHOLD)
    corrected = with_corrections(cache.catalog, ranking.candidates, options.filters, add=not options.phrase)
    best = [] if abstained else list(islice(corrected, options.limit * _ROOM_FOR_COPIES))
    chosen = without_copies(cache.catalog, texts, best)[: options.limit]
    read = chosen[: evidence.affordable(len(chosen), options.budget)]
    exhibits = [evidence.exhibit(cache.catalog, texts, candidate, ranking.sought) for candidate in read]
    bundle = Bundle(
        query=query,
        abstained=abstained,
        confidence=ranking.confidence,
        tokens=0,
        untrusted=True,
        results=[],
        omitted=len(chosen) - len(read),
        warnings=_warnings(cache),
    )
    if trace is not None:
        kept = len(evidence.within_budget(exhibits, options.budget))
        trace.dropped = [texts.load(candidate.occurrence).id for candidate in chosen[kept:]]
        trace.decision = tracing.decision(bundle, bool(ranking.candidates), options)
    return evidence.fill(replace(bundle, trace=trace), exhibits, options.budget, options.max_bytes)


def _warnings(cache: Cache) -> list[str]:
    warnings = [
        f"{fault} Results may be missing; run `lattice verify`." for fault in cache.catalog.damage()[:3]
    ]
    if not clock.is_plausible():
        warnings.append("The clock cannot be right, so a date in the question is read as plain words.")
    return warnings


def _by_phrase(cache: Cache, texts: Texts, phrase: str, options: SearchOptions) -> _Ranking:
    matches = find_phrase(cache.index, CandidateFilter(cache, options.filters), texts, phrase)
    found = list(islice(matches, options.limit * _ROOM_FOR_COPIES))
    best = max((candidate.score for candidate in found), default=0) or 1
    scaled = [replace(candidate, score=candidate.score / best) for candidate in found]
    return _Ranking(scaled, float(bool(found)), {fold(phrase): QueryTerm(phrase, 1.0, anywhere=True)})


def _by_rank(cache: Cache, texts: Texts, query: str, options: SearchOptions, trace: Trace | None) -> _Ranking:
    question = read_question(query, Vocabulary(cache), clock.now() if clock.is_plausible() else None)
    retrieval = Retrieval(cache, question, options)
    retrieved = retrieval.run()
    if question.is_overview and not any(channel.candidates for channel in retrieved.channels):
        question = read_question(query, Vocabulary(cache), None)  # Then perhaps a text names the date.
        retrieval = Retrieval(cache, question, options)
        retrieved = retrieval.run()
    passages = {
        c.occurrence.key: c.start for channel in reversed(retrieved.channels) for c in channel.candidates
    }
    masks = coverage(cache.index, question.terms, passages)
    fusion = Fusion(cache.catalog, options.filters, question, retrieved.channels, masks)
    ranked = fusion.ranked(options.fusion)
    sought = {form: QueryTerm(term.word, term.rarity) for term in question.terms for form in term.forms}
    if "bm25" in options.channels:
        ranked = by_nearness(texts, ranked, sought) if len(question.terms) > 1 else ranked
        ranked = exact_first(cache.index, retrieval.sieve, texts, question, ranked)
    if trace is not None:
        tracing.describe(trace, texts, question, retrieved, ranked, options.fusion)
    sure = round(confidence(question, ranked, masks, len(cache.index)), 2)
    sought |= {fold(name): QueryTerm(f"`{name}`", 100.0, anywhere=True) for name in question.identifiers}
    return _Ranking([c for c in ranked if c.score >= WEAKEST_SHOWN or not options.abstain], sure, sought)
