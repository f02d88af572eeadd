"""Ranks the texts for a question: messages in their context, then outputs, exact names and pasted lines."""

from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.search.candidates import (
    Candidate,
    CandidateFilter,
    Channel,
    Ranking,
    best_first,
    varied,
    within_dates,
)
from lattice.search.confidence import confidence
from lattice.search.context import in_context
from lattice.search.messages import find_messages
from lattice.search.options import SearchOptions
from lattice.search.outputs import Outputs, find_outputs
from lattice.search.parse import Question
from lattice.search.priors import output_factor, with_priors
from lattice.search.texts import Texts

_OUTPUT_POWER = 1.5
"""An output that has half of the question is worth far less than half."""
_TREE_WEIGHT = 0.2
_FEW_OUTPUTS = 3
_SPARE_CANDIDATES = 20


def rank(cache: Cache, texts: Texts, question: Question, options: SearchOptions) -> Ranking:
    filters = [CandidateFilter(cache, options.filters, question.dates)]
    if question.dates:
        # The period's texts are also sought by themselves, since they may rank too low among all.
        filters.append(CandidateFilter(cache, within_dates(options.filters, question.dates), question.dates))
    by_words = "bm25" in options.channels

    messages = find_messages(cache, question, filters, options)
    found, channels = list(messages.candidates.values()), messages.channels
    outputs = Outputs()
    if by_words and (wanted := _room_for_outputs(question, found, options.limit)):
        outputs = find_outputs(cache.index, texts, question, filters, wanted)
        channels = [*channels, Channel("outputs", output_factor(question, "tool", ""), outputs.candidates)]
    shown = [replace(output, score=output.score**_OUTPUT_POWER) for output in outputs.candidates]
    if len(question.terms) > 1:  # Whoever looks up one word wants the texts that have it.
        explained = [replace(c, score=c.score * output_factor(question, "tool", "")) for c in shown]
        found = in_context(cache.catalog.occurrences, messages, explained, options.filters)

    steps, episodes = [], []
    if "tree" in options.channels and (question.dates or question.is_broad):
        from lattice.search.summary_tree import by_episodes, descend

        descent = descend(cache, question)
        steps, episodes = descent.steps, [episode.branch.path for episode in descent.episodes]
        channels = [
            *channels,
            Channel("tree", _TREE_WEIGHT, by_episodes(cache, descent, options.filters, found)),
        ]
        gains = {candidate.key: _TREE_WEIGHT * candidate.score for candidate in channels[-1].candidates}
        found = [replace(c, score=c.score * (1 + gains.get(c.key, 0))) for c in found]

    ranked = best_first(
        Candidate(c.occurrence, c.start, with_priors(question, c.occurrence, c.score)) for c in found + shown
    )
    ranked = _scaled(varied(ranked[: options.limit_with_copies + _SPARE_CANDIDATES]))
    pasted = Ranking([], {}, 0.0)
    if by_words and question.may_quote:
        from lattice.search.pastes import find_pasted

        pasted = find_pasted(cache, texts, question, filters[0])
    best_logit = None
    if (messages.nearest or options.reranker) and not pasted.candidates:
        from lattice.search.reranking.stage import rerank

        reranked = rerank(texts, question, ranked, messages.nearest, options.reranker)
        ranked, best_logit = reranked.candidates, reranked.best_logit
        channels = [*channels, *reranked.channels]
    sure = confidence(question, ranked, messages, outputs, best_logit)
    if by_words and question.identifiers:
        from lattice.search.identifiers import exact_first

        ranked = exact_first(cache.index, filters[0], texts, question, ranked)
    return Ranking(
        candidates=_scaled(best_first([*pasted.candidates, *ranked])),
        spellings={**question.spellings, **question.exact_spellings, **pasted.spellings},
        confidence=max(sure, pasted.confidence),
        related={stem: term for term in question.terms for stem in term.related},
        channels=channels,
        steps=steps,
        episodes=episodes,
    )


def _room_for_outputs(question: Question, messages: list[Candidate], limit: int) -> int:
    """Returns how many outputs to look for: the places among the results that messages may not fill.

    Each output must be read from the store, so only a few are sought if the messages match fairly well.
    """
    best_possible = output_factor(question, "tool", "")
    room = limit - sum(message.score >= best_possible for message in messages)
    weak = limit - sum(message.score >= best_possible / 2 for message in messages)
    return max(0, weak, min(room, _FEW_OUTPUTS))


def _scaled(ranked: list[Candidate]) -> list[Candidate]:
    best = (ranked[0].score if ranked else 0) or 1
    return [Candidate(found.occurrence, found.start, found.score / best) for found in ranked]
