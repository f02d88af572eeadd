"""Vibe's records: OpenAI's messages or, since version 3, the entries of the history that it shows."""

import re
from typing import Any

from lattice.sources.adapter import EACH, Adapter, Layout, LogMetadata, details_in, identity_of
from lattice.sources.agents import generic
from lattice.sources.containers.side_records import SIDE_TYPES
from lattice.sources.events.content import (
    content_events,
    shell_run,
    text_events,
    thinking_events,
    tool_call,
    tool_result,
)
from lattice.sources.events.injected import InjectedText
from lattice.sources.events.rendering import plain_text
from lattice.sources.model import Event, Parsed
from lattice.sources.values import (
    Fields,
    array,
    decode,
    dig,
    fields,
    normalized,
    objects,
    parse_time,
    pick,
    require_fields,
    string,
)
from objects_format.framing import Record

START = "start"

_QUESTION_TOOL = "ask_user_question"
# Before results were kept as data, they were written as Python prints them.
_PRINTED_ANSWER = r"""'answer': (['"])(.*?)\1, 'is_other'"""


def parse(record: Record) -> Parsed:
    """Returns the events of one message or entry."""
    entry = require_fields(decode(record.data))
    if entry.get("type") == START:
        return Parsed(text_events("system", "Session started", parse_time(entry.get("time"))))
    return Parsed(_entry_events(entry) if "createdAt" in entry else _message_events(entry))


def _message_events(message: Fields) -> list[Event]:
    role = generic.ROLES.get(normalized(message.get("role")), "system")
    content = message.get("content")
    if shell := fields(message.get("manual_shell")):
        return shell_run(shell.get("command"), pick(shell, "output_text", "stdout", "stderr"), None)
    if role == "user" and message.get("injected"):
        role = "system"
    typed = string(message.get("input_text"))
    if role == "user" and typed and typed != content:  # A command or a mention was expanded.
        return text_events("user", typed, None) + content_events("system", content, None)
    events = generic.turn_events(role, message, content, None)
    if role == "tool" and message.get("name") == _QUESTION_TOOL:
        printed = [{"answer": text} for _, text in re.findall(_PRINTED_ANSWER, plain_text(content))]
        events += _answers(dig(message, "tool_result", "output", "answers") or printed, None)
    return events


def _entry_events(entry: Fields) -> list[Event]:
    time = parse_time(entry.get("createdAt"))
    match entry.get("type"):
        case "message":
            role = generic.ROLES.get(normalized(entry.get("role")), "system")
            is_injected = role == "user" and entry.get("source") == "harness"
            events = []
            for block in objects(entry.get("content")):
                is_attached = role == "user" and normalized(block.get("type")).startswith("resource")
                content = dig(block, "resource", "text") or block
                events += content_events("system" if is_injected or is_attached else role, content, time)
            return events
        case "reasoning":
            return thinking_events(entry.get("text") or array(entry.get("summary")), time)
        case "effect":
            return _effect_events(entry, time)
        case "notice" | "checkpoint":
            return content_events("system", [entry.get("message"), dig(entry, "details", "summary")], time)
    return []


def _effect_events(effect: Fields, time: int | None) -> list[Event]:
    """Returns a tool's call and its result, which one entry holds."""
    call, tool = effect.get("id"), dig(effect, "detail", "toolName") or effect.get("title")
    state = fields(effect.get("state"))
    output = state.get("output")
    if "content" in fields(output) and "type" in fields(output):
        output = pick(fields(output), "structured_content", "content")
    shown = state.get("outputText") or output or dig(state, "error", "message")
    answers = dig(output, "answers") if normalized(tool).endswith(_QUESTION_TOOL) else None
    return [
        *tool_call(tool, dig(effect, "detail", "input"), call, time),
        *tool_result(shown, call, parse_time(effect.get("updatedAt")) or time, tool),
        *_answers(answers, time),
    ]


def _answers(answers: Any, time: int | None) -> list[Event]:
    typed = (string(answer.get("answer")) for answer in objects(answers))
    return text_events("user", "\n".join(filter(None, typed)), time)


def claims(entry: Fields) -> bool:
    """Says whether a line is a message that says if it was injected, or an entry of the history."""
    is_message = "role" in entry and isinstance(entry.get("injected"), bool)
    return is_message or ("generationStatus" in entry and "sessionId" in entry and "createdAt" in entry)


def is_metadata(meta: Fields) -> bool:
    """Says whether an object is what Vibe records about a session."""
    return bool(string(meta.get("session_id"))) and "working_directory" in fields(meta.get("environment"))


def read_metadata(meta: Fields) -> LogMetadata:
    """Reads a session's id, title and folder."""
    session = string(meta.get("session_id"))
    cwd = string(meta.get("origin_directory") or dig(meta, "environment", "working_directory"))
    return LogMetadata(
        identity=identity_of(session), title=string(meta.get("title")), cwd=cwd, session=session
    )


def layout(document: Fields) -> Layout | None:
    """Recognises the single document in which version 1 kept a session."""
    meta = fields(document.get("metadata"))
    is_session = is_metadata(meta) and "messages" in document
    return Layout(("messages", EACH), read_metadata(meta)) if is_session else None


ADAPTER = Adapter(
    parse,
    claims,
    layout=layout,
    injected=InjectedText(
        tags=dict.fromkeys(("user_cancellation", "tool_error", "vibe_stop_event", "vibe_warning"), "system")
    ),
    details=details_in("lattice.sources.agents.vibe.details"),
    bookkeeping=SIDE_TYPES | {"callback"},
)
