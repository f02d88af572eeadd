"""The summary channel: a beam search down the chronological tree."""

import math

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.parsed import TimeRange
from lattice.cache.tables.conversations import ConversationRow, Conversations
from lattice.search.parse import Question
from lattice.search.results import TreeStep
from lattice.store.summaries import Branch
from objects_format.derived import Summary


class ScoredBranch(Struct, frozen=True):
    score: float
    branch: Branch


class Descent(Struct, frozen=True):
    """The best episodes with their scores, and the way there."""

    episodes: list[ScoredBranch]
    steps: list[TreeStep]


def descend(cache: Cache, question: Question, beam: int) -> Descent:
    """Finds the best episodes, from the dated and the undated root down, opening `beam` nodes a level."""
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
    return Descent(sorted(episodes, key=_best_first)[: 2 * beam], steps if project is None else [])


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
        score += term.rarity * count / (count + 1)
    return score
