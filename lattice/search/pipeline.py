"""One search, from the query to the bundle: parse, rank, decide, excerpt.

Loading code is most of a search's time, so here and in `rank` a step that few need is imported late.
"""

from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.cache.selection import select_conversations
from lattice.search.candidates import Ranking
from lattice.search.decide import decide
from lattice.search.excerpt import excerpt
from lattice.search.options import SearchOptions
from lattice.search.parse import parse
from lattice.search.rank import rank
from lattice.search.results import Bundle, Trace
from lattice.search.sizing import within_size
from lattice.search.texts import Texts
from lattice.search.vocabulary import Vocabulary
from lattice.system import clock

_DAMAGE_SHOWN = 3


def search(cache: Cache, query: str, options: SearchOptions) -> Bundle:
    """Returns the evidence for a query."""
    query = query.encode("utf-8", "replace").decode()  # tantivy and JSON take no lone surrogate.
    texts = Texts(cache)
    if (passing := select_conversations(cache, options.conversations)) is not None:
        options = replace(options, filters=replace(options.filters, conversations=frozenset(passing)))
    if options.phrase:
        from lattice.search.phrase import rank_by_phrase

        ranking, trace = rank_by_phrase(cache, texts, query, options), Trace()
    else:
        ranking, trace = _rank_likeliest_reading(cache, texts, query, options)
    decision = decide(cache, texts, ranking, options)
    excerpts = excerpt(cache, texts, decision.chosen, ranking, options.budget)

    bundle = Bundle(
        query=query,
        abstained=decision.abstained,
        confidence=decision.confidence,
        tokens=0,
        untrusted=True,
        results=[],
        omitted=0 if decision.abstained else len(decision.chosen),
        warnings=_warnings(cache),
    )
    if options.debug:
        from lattice.search.trace import trace_outcome

        bundle = replace(bundle, trace=trace_outcome(trace, texts, decision, excerpts))
    return within_size(bundle, excerpts, options.max_bytes)


def _rank_likeliest_reading(
    cache: Cache, texts: Texts, query: str, options: SearchOptions
) -> tuple[Ranking, Trace]:
    """Ranks by the first reading of the query that finds anything."""
    vocabulary = Vocabulary(cache, by_vectors="vector" in options.channels)
    for question in parse(query, vocabulary):
        if question.is_overview:
            from lattice.search.overview import overview

            ranking = overview(cache, question, options)
        else:
            ranking = rank(cache, texts, question, options)
        if ranking.candidates:
            break
    if not options.debug:
        return ranking, Trace()
    from lattice.search.trace import trace_ranking

    return ranking, trace_ranking(texts, vocabulary, question, ranking, options)


def _warnings(cache: Cache) -> list[str]:
    damage = cache.catalog.damage()[:_DAMAGE_SHOWN]
    warnings = [f"{fault} Results may be missing; run `lattice verify`." for fault in damage]
    if not len(cache.index) and not damage:
        warnings.append("The store is empty. Run `lattice add --all` to import your agents' logs.")
    if not clock.is_plausible():
        warnings.append("The clock cannot be right, so a date in the question is read as plain words.")
    return warnings
