"""One search, from the query to the bundle: parse, retrieve, rank, decide, excerpt."""

from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.search.decide import decide
from lattice.search.excerpt import excerpt, within_size
from lattice.search.options import SearchOptions
from lattice.search.parse import parse
from lattice.search.phrase import rank_by_phrase
from lattice.search.rank import rank
from lattice.search.results import Bundle, Trace
from lattice.search.retrieve import retrieve
from lattice.search.texts import Texts
from lattice.search.trace import trace_outcome, trace_ranking
from lattice.search.vocabulary import Vocabulary
from lattice.system import clock

_DAMAGE_SHOWN = 3


def search(cache: Cache, query: str, options: SearchOptions) -> Bundle:
    """Returns the evidence for a query."""
    query = query.encode("utf-8", "replace").decode()  # tantivy and JSON take no lone surrogate.
    texts = Texts(cache)
    trace = Trace()

    if options.phrase:  # A phrase has nothing to parse and one channel, so one step does for three.
        ranking = rank_by_phrase(cache, texts, query, options)
    else:
        for question in parse(query, Vocabulary(cache)):
            retrieved = retrieve(cache, question, options)
            if retrieved.candidates:
                break
        ranking = rank(cache, texts, question, retrieved, options)
        if options.debug:
            trace = trace_ranking(texts, question, retrieved, ranking, options)

    decision = decide(cache, texts, ranking, options)
    excerpts = excerpt(cache, texts, decision.chosen, ranking.spellings, options.budget)

    bundle = Bundle(
        query=query,
        abstained=decision.abstained,
        confidence=decision.confidence,
        tokens=0,
        untrusted=True,
        results=[],
        omitted=len(decision.chosen),
        warnings=_warnings(cache),
    )
    if options.debug:
        bundle = replace(bundle, trace=trace_outcome(trace, texts, decision, excerpts))
    return within_size(bundle, excerpts, options.max_bytes)


def _warnings(cache: Cache) -> list[str]:
    damage = cache.catalog.damage()[:_DAMAGE_SHOWN]
    warnings = [f"{fault} Results may be missing; run `lattice verify`." for fault in damage]
    if not clock.is_plausible():
        warnings.append("The clock cannot be right, so a date in the question is read as plain words.")
    return warnings
