"""Reads how far a session got: what was asked and answered, what changed, and what was left unfinished."""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.tables.edits import Edits
from lattice.history.names import NamedConversation
from lattice.sessions.steps import Step, steps_of
from lattice.sessions.subagents import descendants
from lattice.sources.commits import commits_made
from lattice.sources.messages import Message, stream_messages
from lattice.sources.model import Event
from lattice.sources.registry import parser
from lattice.system import clock
from lattice.text.titles import request_or_none, without_tags
from objects_format.ids import content_id

_LAST_CALLS = 4
_LAST_REPLIES = 3
_HASH_AND_SUBJECT = r"\b([0-9a-f]{7,64})\]? ([^\n\\]{0,100})"
_OPEN_ITEM = r"(?i)\b(?:pending|in_progress)\b|\[[ -]\]"
_PLAN_TOOLS = r"(?i)todo_?write|write_todos|update_plan|update_todo_list"


class Turn(Struct):
    """A prompt, and the last few things that the agent said in answer. A log may lack its first prompt."""

    prompt: Message | None
    replies: list[Message] = []


class MadeCommit(Struct):
    """A commit's hash and subject, as the record of a tool's result gives them."""

    hash: str
    subject: str
    record: str


class ChangedFile(Struct):
    """A file, the number of calls that changed it, and the record of the last."""

    path: str
    edits: int
    record: str


class Progress(Struct, kw_only=True):
    """A session without its abandoned turns.

    `plan` is the agent's last to-do list, unless all of it was done. `last_calls` are the latest that it made
    after it last spoke or was spoken to. `files` include its subagents', and the last to change comes first.
    """

    turns: list[Turn]
    plan: Message | None
    last_calls: list[Step]
    files: list[ChangedFile]
    commits: list[MadeCommit]


class _Edit(Struct):
    path: str
    call: str
    record: str
    time: int | None


class _Reader:
    """Keeps only what `Progress` needs of each message, since a log can be larger than memory."""

    def __init__(self, tasks: set[str]) -> None:
        self._tasks = tasks
        self.turns: list[Turn] = []
        self.plan: Message | None = None
        self.calls: set[str] = set()
        self.hashes: dict[str, MadeCommit] = {}
        """Whatever looks like a commit in the output of git."""
        self._git_calls: set[str | None] = set()
        self.trailing: deque[Message] = deque(maxlen=2 * _LAST_CALLS)
        self.abandoned_from: list[tuple[int, bool]] = []
        """When each turn began, and whether it was abandoned."""

    def events(self, messages: Iterable[Message]) -> Iterator[Event]:
        """Takes in the messages, and passes on the tool calls and results that stand."""
        for message in messages:
            if message.time and message.role == "user":
                self.abandoned_from.append((clock.parse(message.time), message.abandoned))
            if message.abandoned:
                continue
            if message.kind == "message":
                self._add_said(message)
            elif message.kind == "tool_result":
                self.trailing.append(message)
                self._add_hashes(message)
                yield Event("tool", "tool_result", message.text, call=message.call)
            elif message.kind == "tool_call":
                self.trailing.append(message)
                self.calls.add(message.id)
                if "git" in message.text or message.tool == "write_stdin":  # Codex polls with this.
                    self._git_calls.add(message.call)
                self.plan = message if re.fullmatch(_PLAN_TOOLS, message.tool or "") else self.plan
                yield Event("assistant", "tool_call", message.text, call=message.call)

    def _add_hashes(self, result: Message) -> None:
        if result.call in self._git_calls:
            for commit, subject in re.findall(_HASH_AND_SUBJECT, result.text):
                self.hashes.setdefault(commit, MadeCommit(commit, subject, result.id))

    def _add_said(self, message: Message) -> None:
        is_prompt = message.role == "user" or message.text in self._tasks
        if is_prompt and (request_or_none(message.text) or without_tags(message.text)):
            self.turns.append(Turn(message))
            self.trailing.clear()
        elif message.role == "assistant" and message.text.strip():
            self.turns = self.turns or [Turn(None)]
            self.turns[-1].replies = [*self.turns[-1].replies, message][-_LAST_REPLIES:]
            self.trailing.clear()

    def was_abandoned_at(self, time: int | None) -> bool:
        turns = sorted(self.abandoned_from)
        position = 0 if time is None else bisect_right(turns, (time, True))
        return position > 0 and turns[position - 1][1]


def read_progress(cache: Cache, named: NamedConversation) -> Progress:
    """Reads a session. A subagent's task counts as its prompt."""
    agent, name = named.conversation.node.agent, named.conversation.id
    reader = _Reader(_tasks(named) if named.conversation.is_subagent else set())
    messages = chain.from_iterable(stream_messages(agent, version.records) for version in named.recordings)
    commits = commits_made(reader.events(messages))
    edits = [edit for edit in _edits(cache, name) if edit.record in reader.calls]
    for subagent in descendants(cache, name):
        if not reader.was_abandoned_at(subagent.start):
            edits += _edits(cache, subagent.id)
    return Progress(
        turns=reader.turns,
        plan=reader.plan if reader.plan and re.search(_OPEN_ITEM, reader.plan.text) else None,
        last_calls=_last_calls(named, list(reader.trailing)),
        files=_changed_files(edits),
        commits=[reader.hashes[commit] for commit in commits if commit in reader.hashes],
    )


def _tasks(subagent: NamedConversation) -> set[str]:
    parse = parser(subagent.conversation.node.agent)
    events = (event for record in subagent.version.records() for event in parse(record).events)
    return {event.text for event in events if event.is_task}


def _edits(cache: Cache, conversation: str) -> list[_Edit]:
    clauses = "FROM versions v JOIN edits e USING (slot) WHERE v.conversation = ? ORDER BY e.id"
    columns = {name: f"e.{name}" for name in _Edit.__struct_fields__}
    return cache.table(Edits).select(_Edit, clauses, (conversation,), **columns)


def _changed_files(edits: Iterable[_Edit]) -> list[ChangedFile]:
    distinct = {(edit.path, edit.call): edit for edit in edits}  # Versions and subagents repeat calls.
    files: dict[str, ChangedFile] = {}
    for edit in sorted(distinct.values(), key=lambda edit: edit.time or 0)[::-1]:
        files.setdefault(edit.path, ChangedFile(edit.path, 0, edit.record)).edits += 1
    return list(files.values())


def _last_calls(named: NamedConversation, messages: list[Message]) -> list[Step]:
    if not messages:
        return []
    ids = {message.id for message in messages}
    records = [record for record in named.recordings[-1].records() if content_id(record.data) in ids]
    steps = steps_of(named.conversation.node.agent, records, messages, named.version.manifest.cwd)
    return [step for step in steps if step.message.kind == "tool_call"][-_LAST_CALLS:]
