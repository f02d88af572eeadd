"""Scores an answer against its question's labels."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from lattice.api import Bundle, Evidence, Store
from lattice.evaluation.golden.citations import is_intact
from lattice.evaluation.golden.dataset import Question
from lattice.evaluation.transcripts import ScriptedConversation
from lattice.system import clock
from objects_format.derived import Summary


class Scores(Struct, frozen=True, omit_defaults=True):
    """Each from 0 to 1, or None where it does not apply to the question. `gates.py` says what they mean."""

    source_recall: float | None = None
    precision: float | None = None
    ranking: float | None = None
    stale_facts: float | None = None
    unsupported_results: float | None = None
    citation_integrity: float | None = None
    summary_branch_recall: float | None = None


class _Source(NamedTuple):
    """A turn, and where the store should have it."""

    conversation: str
    time: int
    text: str

    def is_in(self, episode: Summary) -> bool:
        start, end = episode.start or 0, episode.end or 0
        return episode.conversation == self.conversation and start <= self.time <= end


class Judge:
    """Scores answers from a `store` that holds `conversations`."""

    def __init__(self, store: Store, conversations: Sequence[ScriptedConversation]) -> None:
        ids = {Path(path).stem: info.id for info in store.ls() for path in info.sources}
        self._episodes = store.episodes()
        self._sources = [
            _Source(ids[conversation.name], clock.from_datetime(time), turn.text)
            for conversation in conversations
            for time, turn in conversation.timeline()
        ]

    def score(self, question: Question, answer: Bundle) -> Scores:
        """Returns every score that applies to the question."""
        results = answer.results
        integrity = fmean(map(is_intact, results)) if results else None
        if not question.evidence:
            return Scores(unsupported_results=float(bool(results)), citation_integrity=integrity)
        rank = _rank(results, question.evidence)
        return Scores(
            source_recall=fmean(_rank(results, [quote]) is not None for quote in question.evidence),
            precision=self._precision(question, results) if results else None,
            ranking=1 / rank if rank else 0.0,
            stale_facts=float(_misleads(question, results)) if question.stale else None,
            citation_integrity=integrity,
            summary_branch_recall=self._descent_arrives(question, answer),
        )

    def _quoted(self, quotes: Sequence[str]) -> list[_Source]:
        """Returns the turns that hold any of `quotes`."""
        return [source for source in self._sources if _holds(source.text, quotes)]

    def _precision(self, question: Question, results: Sequence[Evidence]) -> float:
        """Returns the share of results from a conversation that holds evidence or a stale statement."""
        relevant = {source.conversation for source in self._quoted(question.evidence + question.stale)}
        return fmean(result.conversation in relevant for result in results)

    def _descent_arrives(self, question: Question, answer: Bundle) -> float | None:
        """Returns 1 if the summary tree led to an episode with evidence, or None if it was not searched."""
        if not (answer.trace and answer.trace.tree):
            return None
        reached = [self._episodes[path] for path in answer.trace.episodes]
        sources = self._quoted(question.evidence)
        return float(any(source.is_in(episode) for source in sources for episode in reached))


def _holds(text: str, quotes: Sequence[str]) -> bool:
    return any(quote in text for quote in quotes)


def _rank(results: Sequence[Evidence], quotes: Sequence[str]) -> int | None:
    """Returns the position, from 1, of the first result that holds any of `quotes`."""
    return next((rank for rank, result in enumerate(results, 1) if _holds(result.text, quotes)), None)


def _misleads(question: Question, results: Sequence[Evidence]) -> bool:
    """Whether a corrected statement is shown unmarked, or without its correction above it."""
    current = _rank(results, question.evidence)
    return any(
        result.superseded_by is None or current is None or rank < current
        for rank, result in enumerate(results, 1)
        if _holds(result.text, question.stale)
    )
