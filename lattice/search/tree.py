"""The summary channel: a beam search down the chronological tree."""

import math

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.parsed import TimeRange
from lattice.cache.tables.conversations import ConversationRow
from lattice.search.question import Question
from lattice.search.results import TreeStep
from lattice.store.summaries import Branch
from objects_format.derived import Summary


class Descent(Struct, frozen=True):
    """The best episodes with their scores, and the way there."""

    episodes: list[tuple[float, Branch]]
    steps: list[TreeStep]


def descend(cache: Cache, question: Question, beam: int) -> Descent:
    """Starts from the two roots, dated and undated, and reads at most `beam` nodes' children a level."""
    episodes: list[tuple[float, Branch]] = []
    steps: list[TreeStep] = []
    level = cache.branches(cache.contents.summary, "")
    project = cache.catalog.conversations() if cache.catalog.is_confined else None
    # A node's terms are those of all projects, so for an overview none may crowd out this one's nodes.
    width = None if project is not None and question.is_overview else beam
    while level:
        in_range = [branch for branch in level if _overlaps(branch.summary, question.dates)]
        if project is not None:
            in_range = [branch for branch in in_range if _may_hold(branch.summary, project)]
        # A node lists only its commonest terms, so spare room in the beam goes to the latest ones.
        scored = sorted(((_score(b.summary, question), b) for b in in_range), key=_best_first)
        episodes += [(score, branch) for score, branch in scored if score and not branch.tree]
        kept = [branch for _, branch in scored if branch.tree][:width]
        steps.append(TreeStep(len(level), len(level) - len(in_range), [branch.path for branch in kept]))
        level = [child for branch in kept for child in cache.branches(branch.tree, branch.path)]
    return Descent(sorted(episodes, key=_best_first)[: 2 * beam], steps if project is None else [])


def _best_first(scored: tuple[float, Branch]) -> tuple[float, int, str]:
    score, branch = scored
    return -score, -(branch.summary.end or 0), branch.path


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
    """For an overview, how much was said there; else how much of it was about the question's terms."""
    if question.is_overview:
        return math.log1p(sum(summary.terms.values()))
    score = 0.0
    for term in question.terms:
        count = 0
        for form in term.forms:
            count += summary.terms.get(form, 0)
        score += term.rarity * count / (count + 1)
    return score
