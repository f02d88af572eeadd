"""Kimi Code's `wire.jsonl`: a journal of changes to the agent's state, of which its context is one."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from lattice.sources.adapter import Adapter, LogMetadata, details_in
from lattice.sources.agents.kimi import python_cli
from lattice.sources.agents.kimi.content import part_events, result_events
from lattice.sources.containers.side_records import SIDE_TYPES
from lattice.sources.events.content import echoes, text_events, tool_call
from lattice.sources.events.injected import InjectedText
from lattice.sources.events.rendering import plain_text
from lattice.sources.model import Event, Parsed, TreePlace
from lattice.sources.values import (
    Fields,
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

_GIT_CONTEXT = r"(?s)<git-context(?: [^<>]*/>|>.*?</git-context>)\s*"
_CONTEXT_NOTES = ("_system_prompt", "_checkpoint", "_usage")
_BOOKKEEPING = {
    "config.update", "profile.bind", "llm.request", "llm.tools_snapshot", "mcp.tools_discovered",
    "plugin.session_start", "tools.update_store", "tools.register_user_tool", "agent.message.appended",
    "turn.prompt", "turn.ended", "turn.step.retrying", "turn.step.interrupted", "prompt.steered",
    "permission.record_approval_result", "interaction.request", "interaction.resolved", "plan.revision",
    "subagent.spawned", "subagent.completed", "subagent.failed", "task.started", "task.terminated",
    "goal.create", "goal.update", "cron.add", "full_compaction.begin", "_system_prompt",
    "(no type)/SubagentEvent", "(no type)/ApprovalRequest", "(no type)/QuestionRequest",
}  # fmt: skip


def parse(record: Record) -> Parsed:
    """Returns the events in one line, or the number of turns that it undoes."""
    entry = require_fields(decode(record.data))
    if "role" in entry:
        return Parsed(python_cli.context_events(entry))
    if _is_python_wire(entry):
        return Parsed(
            python_cli.wire_events(fields(entry.get("message")), parse_time(entry.get("timestamp")))
        )
    time = parse_time(entry.get("time"))
    match normalized(entry.get("type")):
        case "context.append_message":
            return Parsed(_message_events(require_fields(entry.get("message"), "`message`"), time))
        case "context.append_loop_event":
            return Parsed(_loop_events(require_fields(entry.get("event"), "`event`"), time))
        case "turn.steer":  # It becomes a message only if the turn goes on.
            return Parsed(echoes(_prompt_events(entry.get("input"), fields(entry.get("origin")), time)))
        case "context.apply_compaction":
            summary = entry.get("summary")
            return Parsed(part_events("system", dig(summary, "content") or summary, time))
        case "context.undo" if type(count := entry.get("count")) is int and count > 0:
            return Parsed(place=TreePlace(rewinds_turns=count))
    return Parsed()


def _message_events(message: Fields, time: int | None) -> list[Event]:
    role = normalized(message.get("role"))
    content = message.get("content")
    if role == "user":
        return _prompt_events(content, fields(message.get("origin")), time)
    if role == "tool":
        return result_events(plain_text(content), message.get("toolCallId"), time)
    events = part_events("assistant" if role == "assistant" else "system", content, time)
    for call in objects(message.get("toolCalls")):
        function = fields(call.get("function")) or call
        events += tool_call(function.get("name"), function.get("arguments"), call.get("id"), time)
    return events


def _prompt_events(content: object, origin: Fields, time: int | None) -> list[Event]:
    """Returns a message in the user's role as the words of whoever its `origin` names."""
    kind = normalized(origin.get("kind"))
    if kind == "shell_command" or (kind == "user" and origin.get("inTurn")):
        return echoes(part_events("user", content, time))  # An echo starts no turn, and undo counts neither.
    if kind in ("", "user"):
        return part_events("user", content, time)
    if origin.get("name") == "subagent":
        return _task_events(plain_text(content), time)
    return _slash_command(origin, time) + part_events("system", content, time)


def _slash_command(origin: Fields, time: int | None) -> list[Event]:
    """Returns the command that the person typed, if the message is what that expanded to."""
    if origin.get("trigger") != "user-slash":
        return []
    words = pick(origin, "skillName", "commandName"), pick(origin, "skillArgs", "commandArgs")
    return text_events("user", "/" + " ".join(filter(None, map(string, words))), time)


def _task_events(text: str, time: int | None) -> list[Event]:
    start = context.end() if (context := re.match(_GIT_CONTEXT, text)) else 0
    task = [replace(event, is_task=True) for event in text_events("system", text[start:], time)]
    return text_events("system", text[:start].strip(), time) + task


def _loop_events(event: Fields, time: int | None) -> list[Event]:
    match normalized(event.get("type")):
        case "content.part":
            return part_events("assistant", event.get("part"), time)
        case "tool.call":
            return tool_call(event.get("name"), event.get("args"), event.get("toolCallId"), time)
        case "tool.result":
            return result_events(dig(event, "result", "output"), event.get("toolCallId"), time)
    return []


def _is_python_wire(entry: Fields) -> bool:
    return "timestamp" in entry and "payload" in fields(entry.get("message"))


def claims(entry: Fields) -> bool:
    """Says whether a line is a log's header, or one that only Kimi writes."""
    kind = normalized(entry.get("type"))
    return (
        (kind == "metadata" and "protocol_version" in entry)
        or kind.startswith("context.append_")
        or normalized(entry.get("role")) in _CONTEXT_NOTES
        or (_is_python_wire(entry) and dig(entry, "message", "type") == "TurnBegin")
    )


def folder_in(entry: Fields) -> str | None:
    """Returns the working folder, if an entry sets it."""
    return string(entry.get("cwd") or dig(entry, "environmentDisclosure", "cwd"))


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Finds the folder. The log has no id: `folders` takes one from its path."""
    return LogMetadata(cwd=next(filter(None, map(folder_in, first_lines)), None))


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    injected=InjectedText(
        tags=dict.fromkeys(("system", "notification", "git-context", "kimi-skill-loaded"), "system")
    ),
    details=details_in("lattice.sources.agents.kimi.details"),
    bookkeeping=SIDE_TYPES | _BOOKKEEPING,
)
