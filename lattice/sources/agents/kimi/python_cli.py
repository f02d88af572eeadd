"""The records of Kimi's archived Python CLI, in its `wire.jsonl` and `context.jsonl`."""

from lattice.sources.agents.kimi.content import part_events, result_events
from lattice.sources.events.content import text_events, tool_call
from lattice.sources.model import Event
from lattice.sources.values import Fields, dig, fields, normalized, objects, pick
from objects_format.derived import Role

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}


def unwrapped(message: Fields) -> Fields:
    """Returns the subagent's message that this one relays, unless that subagent has a log of its own."""
    is_only_copy = message.get("type") == "SubagentEvent" and not dig(message, "payload", "agent_id")
    return fields(dig(message, "payload", "event")) if is_only_copy else message


def wire_events(given: Fields, time: int | None) -> list[Event]:
    """Returns the events of one message between the agent and its interface."""
    message = unwrapped(given)
    payload = fields(message.get("payload"))
    match message.get("type"):
        case "TurnBegin" | "SteerInput":
            return part_events("user" if message is given else "system", payload.get("user_input"), time)
        case "ContentPart":
            return part_events("assistant", payload, time)
        case "ToolCall":
            return _call_events(payload, time)
        case "ToolResult":
            output = pick(fields(payload.get("return_value")), "output", "message")
            return result_events(output, payload.get("tool_call_id"), time)
        case "BtwBegin" | "ApprovalResponse":
            return text_events("user", pick(payload, "question", "feedback"), time)
        case "BtwEnd" | "PlanDisplay":
            return text_events("assistant", pick(payload, "response", "content"), time)
        case "Notification":
            return text_events("system", payload.get("body"), time)
    return []


def context_events(message: Fields) -> list[Event]:
    """Returns the events of one message as the model saw it."""
    role = normalized(message.get("role"))
    if role == "tool":
        return result_events(message.get("content"), message.get("tool_call_id"), None)
    if role.startswith("_"):
        return []
    calls = [event for call in objects(message.get("tool_calls")) for event in _call_events(call, None)]
    return part_events(_ROLES.get(role, "system"), message.get("content"), None) + calls


def _call_events(call: Fields, time: int | None) -> list[Event]:
    return tool_call(dig(call, "function", "name"), dig(call, "function", "arguments"), call.get("id"), time)
