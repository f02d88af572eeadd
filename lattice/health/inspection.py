"""`inspect`: counts by agent, a timeline, and the top of the summary tree."""

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.events import Events
from lattice.git.objects import Objects
from lattice.store.summaries import Branch, children
from lattice.system import clock

_LEVELS_SHOWN = 2
_TERMS_SHOWN = 8


class AgentCount(Struct, frozen=True):
    agent: str
    conversations: int
    events: int


class MonthCount(Struct, frozen=True):
    """The number of events in a month. `month` is None for undated events."""

    month: str | None
    events: int


class SummaryNode(Struct, frozen=True, kw_only=True):
    """A node of the summary tree. `path` is its place under `summary/` in the snapshot's tree."""

    path: str
    start: str | None
    end: str | None
    episodes: int
    events: int
    terms: list[str]
    entities: list[str]
    lines: list[str]
    children: list["SummaryNode"]


class Inspection(Struct, frozen=True):
    agents: list[AgentCount]
    timeline: list[MonthCount]
    summary: list[SummaryNode]


def inspect(cache: Cache) -> Inspection:
    """Returns an overview of what the store holds."""
    objects = cache.repository.objects
    return Inspection(
        agents=[
            AgentCount(row.agent, row.conversations, row.events)
            for row in cache.table(Conversations).totals_by_agent()
        ],
        timeline=[MonthCount(row.month, row.events) for row in cache.table(Events).totals_by_month()],
        summary=[
            # The branch of undated events has no periods to show below it.
            _node(objects, root, _LEVELS_SHOWN if root.summary.start is not None else 0)
            for root in children(objects, cache.contents.summary)
        ],
    )


def _node(objects: Objects, branch: Branch, levels: int) -> SummaryNode:
    """Returns the node for `branch`, with `levels` levels of its descendants."""
    below = children(objects, branch.tree, branch.path) if levels else []
    while len(below) == 1:  # An only child says nothing that its parent does not.
        below = children(objects, below[0].tree, below[0].path)
    summary = branch.summary
    return SummaryNode(
        path=branch.path,
        start=clock.iso_or_none(summary.start),
        end=clock.iso_or_none(summary.end),
        episodes=summary.episodes,
        events=summary.events,
        terms=list(summary.terms)[:_TERMS_SHOWN],
        entities=summary.entities,
        lines=summary.lines,
        children=[_node(objects, child, levels - 1) for child in below],
    )
