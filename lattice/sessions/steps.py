"""Turns a run of records into the steps that a person reads: messages, and tool calls with their outcome."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice

from msgspec import Struct

from lattice.cache.parsed import read_details
from lattice.cache.receipts import FoundReceipt, find_receipts
from lattice.sessions.images import Image, images_in
from lattice.sources.messages import Message
from lattice.sources.outcomes import successful_edits
from lattice.text.formatting import relative_path
from objects_format.framing import Record
from objects_format.ids import content_id

_SUMMARY_CHARACTERS = 400
_MAIN_ARGUMENTS = ("cmd|command", "pattern|query|url", "(?:file_?|notebook_|absolute_)?path", "description")
"""What says most about a call, best first."""


class FileChange(Struct, frozen=True):
    """An edit that was made. Each line of `diff` starts with "+", "-" or a space, or is "@@"."""

    path: str
    diff: list[str]


class Step(Struct, kw_only=True):
    """A message, and `summary`, which is one line that stands for it.

    A tool call also has its `result`, whether it `failed` and with what `error`, the `changes` that it made,
    and the ids of the `subagents` that it started. A result is a step only where its call is missing.
    `receipts` are those in the result's text.
    """

    message: Message
    summary: str
    result: Message | None = None
    failed: bool = False
    error: str | None = None
    changes: list[FileChange] = []
    subagents: list[str] = []
    receipts: list[FoundReceipt] = []
    images: list[Image] = []


def steps_of(
    agent: str, records: Sequence[Record], messages: Iterable[Message], cwd: str | None
) -> list[Step]:
    """Returns the steps for `messages`, which are those of `records`. The agent began in the folder `cwd`."""
    details = read_details(agent, records)
    failed = {call for record in details for call in record.failed_calls}
    changes = defaultdict[str | None, list[FileChange]](list)
    for _, edit in successful_edits(details, cwd):
        changes[edit.call].append(FileChange(relative_path(edit.path, cwd), list(edit.diff)))

    steps: list[Step] = []
    waiting: dict[str | None, Step] = {}
    for message in messages:
        if message.kind == "tool_result" and message.call in waiting:
            call = waiting.pop(message.call)
            call.result, call.error = message, _error_line(message.text) if call.failed else None
            continue
        step = Step(message=message, summary=one_line(message.text), failed=message.call in failed)
        if message.kind == "tool_call":
            step.changes = changes.pop(message.call, [])
            step.summary = _call_summary(message, cwd)
            waiting[message.call] = step
        steps.append(step)
    _attach(steps, records)
    return steps


def _attach(steps: Iterable[Step], records: Iterable[Record]) -> None:
    """Adds to each step what its text only stands for: archived outputs, and images."""
    stored = {content_id(record.data): record.data for record in records}
    images_left = cache(lambda record: iter(images_in(stored.get(record, b""))))
    for step in steps:
        for message in filter(None, (step.message, step.result)):
            if message.kind == "tool_result":
                step.receipts += find_receipts(message.text)
            if placeholders := message.text.count("[image]") + message.text.count("[base64]"):
                step.images += islice(images_left(message.id), placeholders)


def one_line(text: str) -> str:
    """Returns the start of a text, with single spaces between its words."""
    return " ".join(text.lstrip()[:_SUMMARY_CHARACTERS].split())


def _error_line(result: str) -> str:
    """Returns the start of what a failed call printed. Codex puts lines of its own before `Output:`."""
    preamble, _, output = result.partition("\nOutput:")
    status = re.search("Process exited with code .*", preamble)
    return one_line(output) or one_line(status[0] if status else result)


def _call_summary(call: Message, cwd: str | None) -> str:
    """Returns a call's command, pattern or path. Its text has a `name: value` line for each argument."""
    text = call.text.removeprefix(f"{call.tool}\n")
    if patched := re.findall(r"\*\*\* (?:Add|Update|Delete) File: *(.+?)(?:\\n|$)", text, re.MULTILINE):
        return one_line(", ".join(relative_path(path, cwd) for path in patched))
    for names in _MAIN_ARGUMENTS:
        if found := re.search(rf"(?im)^(?:{names}): (.+)", text):
            return one_line(relative_path(found[1], cwd))
    # Codex can call its tools from a script.
    scripted = re.search(r'\bcmd"?: ?"((?:[^"\\]|\\.)+)', text)
    return one_line(scripted[1].replace('\\"', '"').replace("\\n", " ") if scripted else text)
