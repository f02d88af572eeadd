"""Reads one request of a VS Code chat: a prompt and all that followed it.

A reply is there twice. `response` is what the editor showed, as it streamed in. `result`, written once
the reply is whole, is what the model sent, and alone has the tools' arguments and output.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from lattice.sources import limits
from lattice.sources.events.content import echoes, text_events, thinking_events, tool_call, tool_result
from lattice.sources.events.rendering import plain_text, readable
from lattice.sources.model import Event
from lattice.sources.values import (
    Fields,
    array,
    dig,
    embedded,
    fields,
    objects,
    parse_time,
    pick,
    string,
    too_deep,
)

_PROSE = (None, "markdownContent", "markdownVuln", "inlineReference")
_EMPTY_FENCE = re.compile(r"\s*`{3,}\w*\s*")  # The editor draws each edit inside one.
_REPEATED_PROMPT = re.compile(r"(?s)<(userRequest|user_query|prompt)>.*</\1>")
_QUESTION_TOOLS = ("ask_questions", "vscode_askQuestions")


def request_events(request: Fields) -> list[Event]:
    """Returns the events of a request, or of those members of one that a line of the log changes."""
    time = parse_time(request.get("timestamp"))
    metadata = fields(dig(request, "result", "metadata"))
    prompt = string(request.get("message")) or string(dig(request, "message", "text"))
    # A click on a button such as "Continue" is sent as a request too.
    is_typed = not (request.get("confirmation") or request.get("isSystemInitiated"))
    events = text_events("user" if is_typed else "system", prompt, time)
    for key in ("renderedGlobalContext", "renderedUserMessage"):
        context = "\n".join(string(part.get("text")) or "" for part in objects(metadata.get(key)))
        context = _REPEATED_PROMPT.sub("", context).strip()
        events += text_events("system", context, time) if context != prompt else []
    sent = [event for step in rounds(request) for event in _round_events(step, metadata, time)]
    response = request.get("response")
    parts = [{"value": part} if isinstance(part, str) else part for part in array(response) or [response]]
    shown = list(_shown_events(objects(parts), sent, time))
    events += sent + (shown if "result" in request else echoes(shown))
    for notice in (dig(metadata, "summary", "text"), dig(request, "result", "errorDetails", "message")):
        events += text_events("system", notice, time)
    return events


def rounds(request: Fields) -> list[Fields]:
    """Returns each of the model's turns within a request, with its text and its calls."""
    return objects(dig(request, "result", "metadata", "toolCallRounds"))


def _round_events(step: Fields, metadata: Fields, time: int | None) -> list[Event]:
    time = parse_time(step.get("timestamp")) or time
    events = text_events("system", step.get("summary"), time)
    events += thinking_events(_thought(dig(step, "thinking", "text")), time)
    events += text_events("assistant", (string(step.get("response")) or "").strip(), time)
    for use in objects(step.get("toolCalls")):
        call, tool = string(use.get("id")), use.get("name")
        output = output_of(dig(metadata, "toolCallResults", call or ""))
        events += tool_call(tool, use.get("arguments"), call, time)
        answers = _answers(output) if tool in _QUESTION_TOOLS else ""
        events += text_events("user", answers, time) or tool_result(output, call, time, tool)
    return events


def _thought(text: Any) -> str:
    return "".join(string(part) or "" for part in array(text) or [text]).strip()


def _answers(output: str) -> str:
    """Returns what the person chose or typed, given the output of the tool that asks them questions."""
    answers = objects(list(fields(dig(embedded(output), "answers")).values()))
    return plain_text(
        [text for each in answers for text in (*array(each.get("selected")), each.get("freeText"))]
    )


def output_of(result: Any) -> str:
    """Returns a tool's output, whose parts are strings or trees with the text in their leaves."""
    values = [part.get("value") for part in objects(dig(result, "content"))]
    return "\n".join(filter(None, map(_part_text, values)))


def _part_text(value: Any) -> str:
    if "node" not in fields(value):
        return readable(value)
    pieces: list[str] = []
    for leaf in _leaves(fields(dig(value, "node")), 0):
        if leaf.get("lineBreakBefore") and pieces and not pieces[-1].endswith("\n"):
            pieces.append("\n")
        pieces.append(leaf.get("text", ""))
    return "".join(pieces)


def _leaves(node: Fields, depth: int) -> Iterator[Fields]:
    if depth > limits.NESTING:
        raise too_deep()
    if string(node.get("text")):
        yield node
    for child in objects(node.get("children")):
        yield from _leaves(child, depth + 1)


def _shown_events(parts: list[Fields], sent: list[Event], time: int | None) -> Iterator[Event]:
    """Yields what the editor showed, less what the events of the result already say."""
    known = "\n".join(event.text for event in sent)
    for is_prose, group in groupby(parts, key=lambda part: part.get("kind") in _PROSE):
        run = list(group)
        if not is_prose:
            events = [event for part in run for event in _other_events(part, time)]
            yield from (e for e in events if not (sent and (e.kind.startswith("tool") or e.text in known)))
        elif any(text.strip() not in known for text in map(_markdown, run)):
            text = "".join(_markdown(part) or _reference(part) for part in run)
            yield from text_events("assistant", text.strip(), time)


def _markdown(part: Fields) -> str:
    text = string(part.get("value")) or string(dig(part, "content", "value")) or ""
    return "" if _EMPTY_FENCE.fullmatch(text) else text


def _reference(part: Fields) -> str:
    """Returns a link to a file or a symbol as the model wrote it, which is as code."""
    target = fields(part.get("inlineReference"))
    path = string(target.get("path")) or string(dig(target, "uri", "path")) or ""
    name = string(part.get("name")) or string(target.get("name")) or path.rpartition("/")[2]
    return f"`{name}`" if name else ""


def _other_events(part: Fields, time: int | None) -> list[Event]:
    """Returns thinking, and the little that the editor shows of a call: all there is if it was cancelled."""
    if part.get("kind") == "thinking":
        return thinking_events(_thought(part.get("value")), time)
    if part.get("kind") != "toolInvocationSerialized":
        return []
    call, terminal = part.get("toolCallId"), fields(part.get("toolSpecificData"))
    label = pick(part, "pastTenseMessage", "invocationMessage")
    command = dig(terminal, "commandLine", "original") or terminal.get("command")
    shown = command or string(label) or dig(label, "value")
    events = tool_call(part.get("toolId"), shown, call, time) if shown else []
    return events + tool_result(dig(terminal, "terminalCommandOutput", "text"), call, time)
