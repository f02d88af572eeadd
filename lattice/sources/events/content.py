"""Events from message content. Vendors spell their blocks differently, but mean the same four things."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from lattice.sources.events.injected import COMMON
from lattice.sources.events.rendering import placeholder, plain_text, readable, without_blobs
from lattice.sources.model import Event
from lattice.sources.values import Fields, embedded, fields, normalized, pick, string
from objects_format.derived import Role

_THOUGHTS = {"thinking", "reasoning", "redacted_thinking"}
_CALLS = {
    "tool_use", "server_tool_use", "mcp_tool_use", "tooluse", "toolcall", "tool_call", "tool-call",
    "function_call",
}  # fmt: skip
_RESULTS = ("tool_result", "tool-result", "toolresult")
_CALL_ID = ("tool_use_id", "toolCallId", "tool_call_id", "toolUseId", "call_id", "id")


def text_events(role: Role, text: Any, time: int | None) -> list[Event]:
    """Returns a message's text as events, with what the agent injected set apart from what the user typed."""
    if not isinstance(text, str) or not text or text.isspace():
        return []
    event = Event(role, "tool_result" if role == "tool" else "message", without_blobs(text), time)
    return COMMON.split(event) if role == "user" else [event]


def thinking_events(content: Any, time: int | None) -> list[Event]:
    """Returns the model's reasoning as one event, or none if it is blank."""
    text = plain_text(content)
    return [Event("assistant", "thinking", text, time)] if text.strip() else []


def tool_call(name: Any, arguments: Any, call: Any, time: int | None) -> list[Event]:
    """Returns a call as one event, whose text is the tool's name and its arguments.

    `call` is the call's id.
    """
    tool = string(name)
    text = "\n".join(filter(None, (tool, readable(embedded(arguments)))))
    return [Event("assistant", "tool_call", text, time, tool=tool, call=string(call))] if text else []


def tool_result(output: Any, call: Any, time: int | None, name: Any = None) -> list[Event]:
    """Returns a tool's output as one event, or none if it is empty. `call` is the id of its call."""
    text = plain_text(output)
    return [Event("tool", "tool_result", text, time, tool=string(name), call=string(call))] if text else []


def shell_run(command: Any, output: Any, time: int | None) -> list[Event]:
    """Returns the events of a command that the user ran from the agent's prompt."""
    typed = [replace(event, is_command=True) for event in text_events("user", command, time)]
    return typed + tool_result(output, None, time, "bash")


def echoes(events: Iterable[Event]) -> list[Event]:
    """Marks events as copies, which are cited only if the log has no original."""
    return [replace(event, echo=True) for event in events]


def content_events(role: Role, content: Any, time: int | None) -> list[Event]:
    """Returns the events in a string, a block or a list of blocks."""
    events = []
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict):
            events += _block_events(role, fields(block), time)
        else:
            events += text_events(role, block if isinstance(block, str) else readable(block), time)
    return events


def _block_events(role: Role, block: Fields, time: int | None) -> list[Event]:
    kind = normalized(block.get("type"))
    if kind == "text" and isinstance(text := block.get("text"), str):
        return text_events(role, text, time)
    if kind in _CALLS:
        arguments = pick(block, "input", "arguments", "args")
        return tool_call(pick(block, "name", "toolName"), arguments, pick(block, *_CALL_ID), time)
    if kind.endswith(_RESULTS):
        output = pick(block, "content", "output", "result", "text")
        return tool_result(output, pick(block, *_CALL_ID), time, pick(block, "name", "toolName"))
    if kind in _THOUGHTS or block.get("thought") is True:
        return thinking_events(pick(block, "thinking", "text", "summary"), time)
    if "functionCall" in block or "functionResponse" in block:
        return _google_function_events(block, time)
    text = pick(block, "text", "content", "value", "refusal", "parts")
    return text_events(role, plain_text(text) or placeholder(block), time)


def _google_function_events(part: Fields, time: int | None) -> list[Event]:
    call = fields(part.get("functionCall"))
    reply = fields(part.get("functionResponse"))
    response = fields(reply.get("response"))
    output = response
    if "output" in response or "error" in response:
        output = pick(response, "output", "error")
    return [
        *tool_call(call.get("name"), call.get("args"), call.get("id"), time),
        *tool_result(output, reply.get("id"), time, reply.get("name")),
    ]
