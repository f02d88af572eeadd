"""Finds a conversation's subagents, and the tool call that started each."""

import re
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.tables.conversations import ConversationRow, Conversations
from lattice.sessions.steps import Step
from lattice.system import clock
from objects_format.framing import Record
from objects_format.ids import content_id

_START_DELAY = 120_000
"""A subagent begins while its call runs or, if the call returns at once, within this many milliseconds."""
_SHORTEST_NAME = 6


class Subagent(Struct, frozen=True):
    """A subagent's conversation. `name` is what its parent calls it."""

    id: str
    title: str
    name: str
    started: str | None


def subagents_of(cache: Cache, conversation: str) -> list[Subagent]:
    """Returns the conversations that this one started, earliest first."""
    conversations = cache.table(Conversations)
    session = conversations.get(conversation).session
    return [
        Subagent(row.id, row.title, _name(row, session), clock.iso_or_none(row.start))
        for row in conversations.children(conversation)
    ]


def descendants(cache: Cache, conversation: str) -> list[ConversationRow]:
    """Returns a conversation's subagents, and theirs."""
    found: dict[str, ConversationRow] = {}
    parents = [conversation]
    while parents:
        for row in cache.table(Conversations).children(parents.pop()):
            if row.id != conversation and row.id not in found:  # Logs may name each other as parents.
                found[row.id] = row
                parents.append(row.id)
    return list(found.values())


def _name(subagent: ConversationRow, parent_session: str | None) -> str:
    """Returns a subagent's session id or, where it has its parent's, the id in the name of its log."""
    if subagent.session and subagent.session != parent_session:
        return subagent.session
    paths = msgspec.json.decode(subagent.sources, type=list[str])
    return re.split(r"[/\\]", paths[0])[-1].partition(".")[0].removeprefix("agent-") if paths else ""


def link_subagents(steps: Sequence[Step], records: Iterable[Record], subagents: Sequence[Subagent]) -> None:
    """Adds each subagent to the first call that ran when it began, and that names it or its task."""
    if not subagents:
        return
    stored = {content_id(record.data): record.data for record in records}
    calls = [(step, _running_time(step)) for step in steps if step.message.kind == "tool_call"]
    for subagent in subagents:
        start = clock.parse(subagent.started) if subagent.started else None
        running = [step for step, time in calls if start is None or time is None or start in time]
        naming = (
            step
            for step in running
            if _names(stored.get(step.result.id, b"") if step.result else b"", subagent)
        )
        giving_task = (step for step in running if not step.subagents and _gives_task(step, subagent))
        if step := next(naming, None) or next(giving_task, None):
            step.subagents.append(subagent.id)


def _running_time(call: Step) -> range | None:
    if call.message.time is None:
        return None
    end = call.result.time if call.result and call.result.time else call.message.time
    # An agent may write down a call only after it has started to run it.
    return range(clock.parse(call.message.time) - 2000, clock.parse(end) + _START_DELAY)


def _names(result: bytes, subagent: Subagent) -> bool:
    return len(subagent.name) >= _SHORTEST_NAME and subagent.name.encode() in result


def _gives_task(call: Step, subagent: Subagent) -> bool:
    task = subagent.title.rstrip("…. ")
    return len(task) >= _SHORTEST_NAME and task in " ".join(call.message.text.split())
