"""Events from the items of OpenAI's Responses API that are not messages: reasoning, calls and outputs."""

from typing import Any

from lattice.sources.events.content import thinking_events, tool_call, tool_result
from lattice.sources.events.rendering import plain_text
from lattice.sources.model import Event
from lattice.sources.values import Fields, array, embedded, fields, normalized, pick

_STATUS_OPENINGS = ("Exit code:", "Chunk ID:", "Command:", "Wall time", "Script ")


def item_events(item: Fields, time: int | None) -> list[Event]:
    """Returns the events in one item."""
    kind = normalized(item.get("type"))
    if kind == "reasoning":
        return thinking_events(array(item.get("summary")) + array(item.get("content")), time)
    if kind.endswith("_call"):
        name = item.get("name") or kind.removesuffix("_call")
        return tool_call(name, pick(item, "arguments", "input", "action"), item.get("call_id"), time)
    if kind.endswith("_output"):
        return tool_result(_bare_output(pick(item, "output", "tools")), item.get("call_id"), time)
    return []


def _bare_output(output: Any) -> str:
    """Returns a shell tool's output without its status lines, so that it equals other copies of it."""
    is_json = isinstance(output, str) and output.startswith('{"output"')
    wrapped = fields(embedded(output) if is_json else output)
    text = plain_text(wrapped.get("output") if "output" in wrapped and "metadata" in wrapped else output)
    if not text.startswith(_STATUS_OPENINGS):
        return text
    if isinstance(output, list) and plain_text(output[0]).endswith(("\nOutput:", "\nOutput:\n")):
        return plain_text(output[1:]) or text
    status, _, body = text.partition("\nOutput:\n")
    return body if body and "Wall time" in status else text
