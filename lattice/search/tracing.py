"""Fills in the trace of `search --debug`."""

from lattice.search.candidates import Candidate
from lattice.search.confidence import THRESHOLD
from lattice.search.options import SearchOptions
from lattice.search.question import Question
from lattice.search.results import Bundle, CandidateTrace, ChannelTrace, TermTrace, Trace
from lattice.search.retrieval import Retrieved
from lattice.search.texts import Texts
from lattice.system import clock
from lattice.text.passages import passage_at, readable

_LISTED = 5
_OPENING_CHARACTERS = 60


def describe(
    trace: Trace, texts: Texts, question: Question, retrieved: Retrieved, ranked: list[Candidate], fusion: str
) -> None:
    def listed(candidates: list[Candidate]) -> list[CandidateTrace]:
        return [_candidate(texts, c) for c in sorted(candidates, key=lambda c: -c.score)[:_LISTED]]

    trace.terms = [
        TermTrace(t.word, list(t.forms)[:8], round(t.rarity, 2), t.corrected) for t in question.terms
    ]
    trace.identifiers = question.identifiers
    trace.dates = [question.date_words, *map(clock.iso, question.dates)] if question.dates else []
    trace.channels = [
        ChannelTrace(c.name, round(c.weight, 2), len(c.candidates), listed(c.candidates))
        for c in retrieved.channels
    ]
    trace.tree = retrieved.descent.steps
    trace.episodes = [branch.path for _, branch in retrieved.descent.episodes]
    trace.widening = retrieved.widening
    trace.fusion = "weighted reciprocal rank" if fusion == "rrf" else "weighted sum"
    trace.fused = listed(ranked)


def _candidate(texts: Texts, candidate: Candidate) -> CandidateTrace:
    loaded = texts.load(candidate.occurrence)
    opening = " ".join(readable(passage_at(loaded.text, candidate.start)).split())[:_OPENING_CHARACTERS]
    return CandidateTrace(loaded.id[:12], round(candidate.score, 3), opening)


def decision(bundle: Bundle, has_candidates: bool, options: SearchOptions) -> str:
    if not has_candidates:
        return "abstained: nothing matches"
    if options.phrase:
        return "answered: the phrase occurs"
    if bundle.abstained:
        return f"abstained: too little of the question was found ({bundle.confidence} < {THRESHOLD})"
    return f"answered with confidence {bundle.confidence} (abstains below {THRESHOLD})"
