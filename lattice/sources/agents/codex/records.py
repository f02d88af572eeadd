"""Codex rollouts: Responses API items, bare in the oldest logs and in an envelope since."""

from collections.abc import Iterable

from msgspec.structs import replace

from lattice.sources.adapter import Adapter, LogMetadata, details_in, identity_of
from lattice.sources.agents.codex import NAME_LINE, speakers
from lattice.sources.events import responses
from lattice.sources.events.content import content_events, echoes, text_events, tool_result
from lattice.sources.model import Event, Parsed, TreePlace
from lattice.sources.values import (
    Fields,
    array,
    decode,
    dig,
    fields,
    normalized,
    parse_time,
    require_fields,
    string,
    uuid_in,
)
from objects_format.framing import Record

_ENVELOPES = {"session_meta", "response_item", "event_msg", "turn_context", "compacted"}
_OWN_THREADS = ("subagent", "guardian_review", "memory_consolidation")
_MIRRORS = (
    "user_message", "agent_message", "agent_reasoning", "agent_reasoning_raw_content", "item_completed",
    "task_complete", "turn_complete", "turn_aborted", "exec_command_end", "patch_apply_end", "web_search_end",
    "image_generation_end", "view_image_tool_call", "dynamic_tool_call_request", "dynamic_tool_call_response",
    "collab_agent_spawn_end", "collab_agent_interaction_end", "collab_waiting_end", "collab_close_end",
    "collab_resume_end", "sub_agent_activity", "entered_review_mode", "exited_review_mode",
    "guardian_assessment", "thread_settings_applied", "thread_name_updated", "token_count",
)  # fmt: skip
"""The events that only repeat a response item, or report a setting."""
_WITHOUT_EVENTS = {
    "session_meta", "turn_context", "world_state", "compacted", "retained_context",
    "inter_agent_communication_metadata", "response_item/ghost_snapshot", "response_item/agent_message",
    *(f"event_msg/{name}" for name in _MIRRORS),
}  # fmt: skip


def parse(record: Record) -> Parsed:
    """Returns what one line holds, of a rollout or of the index of threads' names."""
    entry = require_fields(decode(record.data))
    if record.hint == NAME_LINE:
        return _named(entry)
    kind = normalized(entry.get("type"))
    time = parse_time(entry.get("timestamp"))
    if kind == "inter_agent_communication":
        return Parsed(speakers.agent_message_events(fields(entry.get("payload")), time))
    if kind not in _ENVELOPES:
        return Parsed(_item_events(entry, time))
    payload = require_fields(entry.get("payload"), "`payload`")
    if kind == "response_item":
        return Parsed(_item_events(payload, time))
    if kind == "compacted":
        return Parsed(text_events("system", payload.get("message"), time))
    if kind == "session_meta":
        return replace(_named(payload), is_subagent=_is_subagent(payload))
    return _parse_event(payload, time)


def _named(holder: Fields) -> Parsed:
    return Parsed(title=string(holder.get("thread_name")), is_title_by_person=True)


def _is_subagent(header: Fields) -> bool | None:
    """Says whether Codex started the thread for itself, if its header tells.

    A person's fork may name the same parent as a subagent does.
    """
    source = fields(header.get("source"))
    if "subagent" in source or "internal" in source or header.get("thread_source") in _OWN_THREADS:
        return True
    return False if header.get("forked_from_id") and string(header.get("source")) else None


def _parse_event(event: Fields, time: int | None) -> Parsed:
    """Reads the few events that tell more than the response items do."""
    match normalized(event.get("type")):
        case "item_completed":
            return Parsed(echoes(_completed_events(fields(event.get("item")), time)))
        case "mcp_tool_call_end":
            call = fields(event.get("invocation"))
            output = dig(event, "result", "Ok", "content") or dig(event, "result", "Err")
            return Parsed(echoes(tool_result(output, event.get("call_id"), time, _mcp_tool(call))))
        case "thread_goal_updated":
            return Parsed(echoes(text_events("system", dig(event, "goal", "objective"), time)))
        case "error":
            return Parsed(text_events("system", event.get("message"), time))
        case "thread_rolled_back" if type(turns := event.get("num_turns")) is int and 0 < turns < 2**32:
            return Parsed(place=TreePlace(rewinds_turns=turns))
    return _named(event)


def _item_events(item: Fields, time: int | None) -> list[Event]:
    """Returns the events in one item of the Responses API."""
    kind = normalized(item.get("type"))
    if kind == "agent_message":
        return speakers.agent_message_events(item, time)
    if kind != "message" and (kind or "role" not in item):
        return responses.item_events(item, time) + speakers.answer_events(item.get("output"), time)
    role, content = normalized(item.get("role")), item.get("content")
    if role == "user":
        return speakers.prompt_events(content, time)
    if role == "assistant":
        return speakers.reply_events(content, time)
    return content_events("system", content, time)


def _completed_events(item: Fields, time: int | None) -> list[Event]:
    """Returns a proposed plan, or the output of a command or MCP call, which the model may have seen cut.

    Other kinds of completed item only repeat a response item.
    """
    kind = normalized(item.get("type"))
    if kind == "commandexecution":
        return tool_result(item.get("aggregated_output"), item.get("id"), time, "exec_command")
    if kind == "mcptoolcall":
        return tool_result(dig(item, "result", "content"), item.get("id"), time, _mcp_tool(item))
    plan = string(item.get("text")) if kind == "plan" else None
    return text_events("assistant", plan and plan.strip(), time)


def _mcp_tool(call: Fields) -> str:
    return f"mcp__{string(call.get('server'))}__{string(call.get('tool'))}"


def _is_bare_header(entry: Fields) -> bool:
    return "id" in entry and "timestamp" in entry and ("instructions" in entry or "git" in entry)


def claims(entry: Fields) -> bool:
    """Says whether a line is an envelope, or the header or state line of an old rollout."""
    if "payload" in entry:
        return normalized(entry.get("type")) in _ENVELOPES
    return entry.get("record_type") == "state" or (_is_bare_header(entry) and "role" not in entry)


def describe(name: str, first_lines: Iterable[Fields]) -> LogMetadata:
    """Reads the thread's id, folder and parent from the first header.

    Forks and subagents repeat their parent's header after their own.
    """
    entries = iter(first_lines)
    first = next(filter(claims, entries), {})
    if normalized(first.get("type")) == "session_meta":
        header = fields(first.get("payload"))
    else:
        header = first if _is_bare_header(first) else {}
    thread = string(header.get("id")) or uuid_in(name)
    parent = string(dig(header, "source", "subagent", "thread_spawn", "parent_thread_id"))
    parent = parent or string(header.get("session_id"))
    if parent in (None, thread):
        parent = string(header.get("parent_thread_id"))
    return LogMetadata(
        identity=identity_of(thread),
        cwd=string(header.get("cwd")) or next(filter(None, map(cwd_in, entries)), None),
        session=thread,
        parent=(parent,) if parent and parent != thread else None,
        forked_from=string(header.get("forked_from_id")),
    )


def cwd_in(entry: Fields) -> str | None:
    """Returns the working directory that an entry names. The oldest logs give it only in injected context."""
    for block in array(entry.get("content")):
        context = string(dig(block, "text")) or ""
        if context.startswith("<environment_context>"):
            return context.partition("<cwd>")[2].partition("</cwd>")[0] or None
    return string(dig(entry, "payload", "cwd"))


ADAPTER = Adapter(
    parse,
    claims,
    describe,
    injected=speakers.INJECTED,
    details=details_in("lattice.sources.agents.codex.details"),
    bookkeeping=frozenset(_WITHOUT_EVENTS),
)
