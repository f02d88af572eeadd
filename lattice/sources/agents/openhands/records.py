"""The events of OpenHands's SDK. A record's hint is the offset from UTC of its local time."""

from lattice.sources.adapter import Adapter, details_in
from lattice.sources.containers.side_records import totals_in
from lattice.sources.events.content import (
    content_events,
    echoes,
    text_events,
    thinking_events,
    tool_call,
    tool_result,
)
from lattice.sources.events.injected import InjectedText
from lattice.sources.model import Event, Parsed, TreePlace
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
from objects_format.derived import Role
from objects_format.framing import Record

_ROOT = "__root__"
_SPEAKERS: dict[str, Role] = {"user": "user", "agent": "assistant"}


def parse(record: Record) -> Parsed:
    """Returns what one event says, and its place in the tree."""
    if state := totals_in(record):
        return Parsed(place=TreePlace(current_id=string(state.get("went_back_to"))))
    event = require_fields(decode(record.data))
    time = parse_time(f"{event.get('timestamp')}{record.hint or ''}")
    return Parsed(_events(event, time), place=_place(event))


def _place(event: Fields) -> TreePlace | None:
    """Returns an event's place in the tree. One without `parent_id` has none, and follows the last."""
    parent = string(event.get("parent_id"))
    if parent is None:
        return None
    return TreePlace(id=string(event.get("id")), parent_id=None if parent == _ROOT else parent)


def _events(event: Fields, time: int | None) -> list[Event]:
    call, tool = event.get("tool_call_id"), event.get("tool_name")
    added = content_events("system", event.get("extended_content"), time)
    match event.get("kind"):
        case "MessageEvent":
            message = fields(event.get("llm_message"))
            said = content_events(_speaker(event), message.get("content"), time)
            return _thoughts(message, time) + said + added
        case "ActionEvent":
            said = content_events("assistant", event.get("thought"), time)
            return _thoughts(event, time) + said + _action(event, time)
        case "ObservationEvent":
            observation = fields(event.get("observation"))
            output = observation.get("content", observation.get("output", observation))
            result = tool_result(output, call, time, tool)
            return (echoes(result) if tool == "finish" else result) + added
        case "AgentErrorEvent":
            return tool_result(event.get("error"), call, time, tool)
        case "UserRejectObservation":
            return _rejection(event, time)
        case "ACPToolCallEvent":  # Another agent's call, which OpenHands relays.
            result = tool_result(pick(event, "raw_output", "content"), call, time)
            return tool_call(event.get("title"), event.get("raw_input"), call, time) + result
    return text_events("system", pick(event, "summary", "detail", "additional_context"), time)


def _speaker(event: Fields) -> Role:
    """Returns an event's role. A message with a `sender` comes from another agent, and not the user."""
    role = _SPEAKERS.get(normalized(event.get("source")), "system")
    return "system" if role == "user" and event.get("sender") else role


def _thoughts(holder: Fields, time: int | None) -> list[Event]:
    """Returns the reasoning from the first of the three members that may repeat it."""
    blocks = [block.get("thinking") for block in objects(holder.get("thinking_blocks"))]
    summary = array(dig(holder, "responses_reasoning_item", "summary"))
    return thinking_events(holder.get("reasoning_content"), time) or thinking_events(blocks or summary, time)


def _action(event: Fields, time: int | None) -> list[Event]:
    """Returns a call. The last reply and the model's notes are spelled as calls too."""
    action = {key: value for key, value in fields(event.get("action")).items() if key != "kind"}
    tool = event.get("tool_name")
    if tool == "finish" and "message" in action:
        return text_events("assistant", action["message"], time)
    if tool == "think" and "thought" in action:
        return thinking_events(action["thought"], time)
    arguments = dig(event, "tool_call", "arguments") or action
    return tool_call(tool, arguments, event.get("tool_call_id"), time)


def _rejection(event: Fields, time: int | None) -> list[Event]:
    """Returns a refused call's result. A reason that is not a stock one or a hook's is the person's."""
    reason = string(event.get("rejection_reason")) or "User rejected the action"
    is_typed = event.get("rejection_source") != "hook" and not reason.startswith("User rejected")
    result = tool_result(reason, event.get("tool_call_id"), time, event.get("tool_name"))
    return result + text_events("user", reason, time) if is_typed else result


def claims(entry: Fields) -> bool:
    """Says whether a line is an event."""
    is_event = normalized(entry.get("kind")).endswith("event")
    return is_event and all(key in entry for key in ("id", "timestamp", "source"))


ADAPTER = Adapter(
    parse,
    claims,
    injected=InjectedText(
        tags={"EXTRA_INFO": "system"},
        prefixes=("Your last response did not include", "Your previous response was blocked"),
    ),
    details=details_in("lattice.sources.agents.openhands.details"),
    bookkeeping=frozenset({
        "SystemPromptEvent", "ConversationStateUpdateEvent", "LLMCompletionLogEvent", "HookExecutionEvent",
        "SecurityAnalysisEvent",
    }),
)  # fmt: skip
