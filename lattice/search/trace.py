"""Describes each stage's result for `search --debug`."""

from msgspec.structs import replace

from lattice.cache.textindex import STEMS
from lattice.search.candidates import Candidate, Ranking
from lattice.search.decide import Decision
from lattice.search.excerpt import Excerpt
from lattice.search.options import SearchOptions
from lattice.search.parse import Question
from lattice.search.results import CandidateTrace, ChannelTrace, TermTrace, Trace
from lattice.search.texts import Texts
from lattice.search.vocabulary import Term, Vocabulary
from lattice.system import clock

_CANDIDATES_LISTED = 5
_FORMS_LISTED = 8
_OPENING_CHARACTERS = 60
_WIDENED = "too few messages match well, so tool output was searched too"


def trace_ranking(
    texts: Texts, vocabulary: Vocabulary, question: Question, ranking: Ranking, options: SearchOptions
) -> Trace:
    """Describes how a question was parsed, retrieved and ranked."""
    return Trace(
        terms=[_term(vocabulary, term) for term in question.terms],
        identifiers=question.identifiers,
        dates=[question.date_words, *map(clock.iso, question.dates)] if question.dates else [],
        channels=[
            ChannelTrace(
                channel.name,
                round(channel.weight, 2),
                len(channel.candidates),
                _best(texts, channel.candidates),
            )
            for channel in ranking.channels
        ],
        tree=ranking.steps,
        episodes=ranking.episodes,
        widening=_WIDENED if any(channel.name == "outputs" for channel in ranking.channels) else None,
        fusion="weighted reciprocal rank" if options.fusion == "rrf" else "weighted sum",
        fused=_best(texts, ranking.candidates),
    )


def trace_outcome(trace: Trace, texts: Texts, decision: Decision, excerpts: list[Excerpt]) -> Trace:
    """Adds the decision, and the chosen results that the budget had no room for."""
    dropped = [texts.load(candidate.occurrence).id for candidate in decision.chosen[len(excerpts) :]]
    return replace(trace, decision=decision.reason, dropped=dropped)


def _term(vocabulary: Vocabulary, term: Term) -> TermTrace:
    related = [stem for stem in term.related if vocabulary.is_visible(stem, STEMS)]
    return TermTrace(
        term.word, list(term.forms)[:_FORMS_LISTED], round(term.rarity, 2), term.corrected, related
    )


def _best(texts: Texts, candidates: list[Candidate]) -> list[CandidateTrace]:
    described = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score)[:_CANDIDATES_LISTED]:
        short_id = texts.load(candidate.occurrence).id[:12]
        opening = " ".join(texts.passage(candidate).split())[:_OPENING_CHARACTERS]
        described.append(CandidateTrace(short_id, round(candidate.score, 3), opening))
    return described
