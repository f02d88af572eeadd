"""The parts of a message that both of Kimi's programs spell alike."""

from typing import Any

from lattice.sources.events.content import content_events, text_events, thinking_events, tool_result
from lattice.sources.model import Event
from lattice.sources.values import dig, embedded, fields, normalized, string
from objects_format.derived import Role


def part_events(role: Role, content: Any, time: int | None) -> list[Event]:
    """Returns the events in a string, a part or a list of parts."""
    events = []
    for part in content if isinstance(content, list) else [content]:
        if normalized(dig(part, "type")) == "think":
            events += thinking_events(string(dig(part, "think")), time)
        else:
            events += content_events(role, part, time)
    return events


def result_events(output: Any, call: Any, time: int | None) -> list[Event]:
    """Returns a tool's result, and what the person answered if the tool put questions to them."""
    is_answered = isinstance(output, str) and output.startswith('{"answers":')
    answers = fields(dig(embedded(output), "answers")).values() if is_answered else ()
    typed = "\n".join(filter(None, map(string, answers)))
    return tool_result(output, call, time) + text_events("user", typed, time)
