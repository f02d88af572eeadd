"""The summary channel: a beam search down the chronological tree, for broad and dated questions."""

import math

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters, Occurrence
from lattice.cache.parsed import TimeRange
from lattice.cache.tables.chunks import Chunks
from lattice.cache.tables.conversations import ConversationRow, Conversations
from lattice.cache.tables.events import Events
from lattice.search.candidates import Candidate
from lattice.search.parse import Question
from lattice.search.results import TreeStep
from lattice.store.summaries import Branch
from objects_format.derived import Summary

_BEAM = 4
_OVERVIEW_BEAM = 48


class ScoredBranch(Struct, frozen=True):
    score: float
    branch: Branch


class Descent(Struct, frozen=True):
    """The best episodes with their scores, and the way there."""

    episodes: list[ScoredBranch] = []
    steps: list[TreeStep] = []


def descend(cache: Cache, question: Question) -> Descent:
    """Finds the best episodes, from the dated and the undated root down, opening a few nodes a level.

    An overview gets every episode that was reached.
    """
    beam = _OVERVIEW_BEAM if question.is_overview else _BEAM
    episodes: list[ScoredBranch] = []
    steps: list[TreeStep] = []
    level = cache.branches(cache.contents.summary, "")
    project = cache.table(Conversations).newest_first() if cache.catalog.is_confined else None
    # A node's terms are those of all projects, so for an overview none may crowd out this one's nodes.
    width = None if project is not None and question.is_overview else beam
    while level:
        in_range = [branch for branch in level if _overlaps(branch.summary, question.dates)]
        if project is not None:
            in_range = [branch for branch in in_range if _may_hold(branch.summary, project)]
        # A node lists only its commonest terms, so spare room in the beam goes to the latest ones.
        scored = sorted(
            (ScoredBranch(_score(branch.summary, question), branch) for branch in in_range), key=_best_first
        )
        episodes += [node for node in scored if node.score and not node.branch.tree]
        kept = [node.branch for node in scored if node.branch.tree][:width]
        steps.append(TreeStep(len(level), len(level) - len(in_range), [branch.path for branch in kept]))
        level = [child for branch in kept for child in cache.branches(branch.tree, branch.path)]
    best = sorted(episodes, key=_best_first)[: None if question.is_overview else 2 * beam]
    return Descent(best, steps if project is None else [])


def by_episodes(cache: Cache, descent: Descent, filters: Filters, found: list[Candidate]) -> list[Candidate]:
    """Returns those of `found` that lie in the best episodes, each with its episode's score, up to 1."""
    scores: dict[int, float] = {}
    for episode in descent.episodes:
        for message in messages_in(cache, episode, filters):
            scores.setdefault(message.key, episode.score / descent.episodes[0].score)
    return [Candidate(c.occurrence, c.start, scores[c.key]) for c in found if c.key in scores]


def messages_in(cache: Cache, episode: ScoredBranch, filters: Filters) -> list[Occurrence]:
    """Returns an episode's messages that pass the filters, earliest first."""
    summary = episode.branch.summary
    if summary.conversation is None or summary.record is None:
        return []
    chunk = cache.table(Chunks).holding(summary.conversation, summary.record)
    if chunk is None:
        return []
    events = cache.table(Events).prose_in_run(chunk, summary.record, summary.events)
    return cache.catalog.occurrences.of_events(events, filters)


def _best_first(scored: ScoredBranch) -> tuple[float, int, str]:
    return -scored.score, -(scored.branch.summary.end or 0), scored.branch.path


def _overlaps(summary: Summary, dates: TimeRange | None) -> bool:
    if dates is None:
        return True
    return (
        summary.start is not None
        and summary.end is not None
        and summary.start < dates[1]
        and summary.end >= dates[0]
    )


def _may_hold(summary: Summary, conversations: list[ConversationRow]) -> bool:
    """Whether an episode is of one of the conversations, or a node spans a time when one went on."""
    if summary.conversation is not None:
        return any(row.id == summary.conversation for row in conversations)
    return summary.start is None or any(
        _overlaps(summary, (row.start, row.end + 1))
        for row in conversations
        if row.start is not None and row.end is not None
    )


def _score(summary: Summary, question: Question) -> float:
    """Scores a node: for an overview by how much was said there, else by the question's terms in it."""
    if question.is_overview:
        return math.log1p(sum(summary.terms.values()))
    score = 0.0
    for term in question.terms:
        count = 0
        for form in term.forms:
            count += summary.terms.get(form, 0)
        score += term.message_rarity * count / (count + 1)
    return score
