"""Holds one answer against its question's labels."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec import Struct

from lattice.api import Store
from lattice.evaluation.golden.citations import is_intact
from lattice.evaluation.golden.dataset import Question
from lattice.evaluation.transcripts import ScriptedConversation
from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.search.results import Bundle, Evidence
from lattice.store.repository import Repository
from lattice.store.summaries import Branch, children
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
    def __init__(self, store: Store, conversations: Sequence[ScriptedConversation]) -> None:
        ids = {Path(path).stem: info.id for info in store.ls() for path in info.sources}
        self._episodes = _read_episodes(store)
        self._sources = [
            _Source(ids[conversation.name], clock.from_datetime(time), turn.text)
            for conversation in conversations
            for time, turn in conversation.timeline()
        ]

    def score(self, question: Question, answer: Bundle) -> Scores:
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
            summary_branch_recall=float(self._descent_arrives(question, answer)),
        )

    def _quoted(self, quotes: Sequence[str]) -> list[_Source]:
        return [source for source in self._sources if _holds(source.text, quotes)]

    def _precision(self, question: Question, results: Sequence[Evidence]) -> float:
        relevant = {source.conversation for source in self._quoted(question.evidence + question.stale)}
        return fmean(result.conversation in relevant for result in results)

    def _descent_arrives(self, question: Question, answer: Bundle) -> bool:
        reached = [self._episodes[path] for path in answer.trace.episodes] if answer.trace else []
        return any(source.is_in(episode) for source in self._quoted(question.evidence) for episode in reached)


def _holds(text: str, quotes: Sequence[str]) -> bool:
    return any(quote in text for quote in quotes)


def _rank(results: Sequence[Evidence], quotes: Sequence[str]) -> int | None:
    return next((rank for rank, result in enumerate(results, 1) if _holds(result.text, quotes)), None)


def _misleads(question: Question, results: Sequence[Evidence]) -> bool:
    """Whether a corrected statement is shown unmarked, or without its correction above it."""
    current = _rank(results, question.evidence)
    return any(
        result.superseded_by is None or current is None or rank < current
        for rank, result in enumerate(results, 1)
        if _holds(result.text, question.stale)
    )


def _read_episodes(store: Store) -> dict[str, Summary]:
    """The leaves of the summary tree, by the paths that a trace calls them."""
    with closing(Repository(store.path)) as repository:
        root = repository.contents(repository.head()).summary
        return {leaf.path: leaf.summary for leaf in _leaves(repository.objects, root)}


def _leaves(objects: Objects, tree: ObjectId | None, path: str = "") -> Iterator[Branch]:
    for branch in children(objects, tree, path):
        yield from _leaves(objects, branch.tree, branch.path) if branch.tree else [branch]
