"""Reads the messages in the user's role, which mix the person's words, tools' output and injected text."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from lattice.sources.agents.cline.replies import xml_call
from lattice.sources.events.content import text_events, tool_result
from lattice.sources.events.rendering import plain_text
from lattice.sources.model import Event
from lattice.sources.values import Fields, array, dig, embedded, fields, normalized, objects, pick, string

_TYPED = re.compile(r"(?s)<(task|answer|feedback|user_message|user_input|user_command)(?: [^<>]*)?>(.*)</\1>")
# In a tool's output those tags may be part of a file. They count at its start, or after such a sentence.
_BEFORE_TYPED = re.compile(r"\s*\Z|(?s:.*\n)?[^\n]*(?:[Tt]he user|New message|New instructions)[^\n]*\s*\Z")
_INJECTED = re.compile(r"(?s)<(environment_details|mode_notice|explicit_instructions)(?: [^<>]*)?>(.*?)</\1>")
_INJECTED_OPENINGS = ("[TASK RESUMPTION]", "[ERROR] You did not use", "[NOTE] ", "[SYSTEM]", "# TODO LIST")
_RESULT_HEADING = re.compile(r"(?s)\[([a-z_]+)\b.{0,5000}?\] Result:\s*")
_FILE_READERS = ("read_file", "read_files", "search_files", "web_fetch")


class Part(Struct):
    """A stretch of a message. With `call`, it is the output of that call."""

    text: str
    call: str | None = None
    tool: str | None = None
    is_error: bool = False


def parts_of(message: Fields, index: int) -> list[Part]:
    """Returns the parts of message number `index`.

    The output of an XML call is a heading and the text after it, which may be the next block.
    """
    content = message.get("content")
    parts: list[Part] = []
    for block in array(content) or [content]:
        members = fields(block)
        is_result = normalized(members.get("type")) == "tool_result"
        outcomes = _outcomes(members.get("content")) if is_result else []
        text = plain_text(members.get("content") if is_result else block)
        if outcomes:
            text = plain_text([pick(outcome, "result", "error") for outcome in outcomes])
        heading = _RESULT_HEADING.match(text)
        body, tool = (text[heading.end() :], heading[1]) if heading else (text, string(members.get("name")))
        if is_result:
            has_failed = any(outcome.get("success") is False for outcome in outcomes)
            call = string(members.get("tool_use_id")) or xml_call(index - 1, tool or "")
            parts.append(Part(body, call, tool, has_failed or bool(members.get("is_error"))))
        elif heading:
            parts.append(Part(body, xml_call(index - 1, heading[1]), tool))
        elif parts and parts[-1].call and not parts[-1].text and not _INJECTED.match(text):
            parts[-1].text = text
        else:
            parts.append(Part(text))
    return parts


def _outcomes(content: Any) -> list[Fields]:
    """Returns the outcome for each input of one of the CLI's tools. A single one is spelled as JSON."""
    return [
        each
        for each in objects(array(content) or [embedded(content)])
        if "query" in each and "success" in each
    ]


def prompt_events(message: Fields, index: int, time: int | None) -> list[Event]:
    """Returns the events of message number `index`."""
    parts = parts_of(message, index)
    # Where Cline wraps the person's words at all, it always does, so any bare text is its own.
    is_wrapped = any(part.call or _TYPED.search(part.text) or _INJECTED.search(part.text) for part in parts)
    events: list[Event] = []
    for part in parts:
        text = part.text if part.tool in _FILE_READERS else _INJECTED.sub("", part.text)
        if part.call:
            events += _result_events(text, part, time)
        elif typed := _TYPED.search(text):
            events += text_events("user", typed[2].strip(), time)
            events += text_events("system", _around(typed), time)
        else:
            is_injected = is_wrapped or text.lstrip().startswith(_INJECTED_OPENINGS)
            events += text_events("system" if is_injected else "user", text.strip(), time)
        if text != part.text:
            for _, injected in _INJECTED.findall(part.text):
                events += text_events("system", injected.strip(), time)
    return events


def _result_events(text: str, part: Part, time: int | None) -> Iterator[Event]:
    """Yields a tool's output, and what the person typed in answer to the call."""
    typed = _TYPED.search(text)
    answer = None
    if part.tool == "ask_question" and not part.is_error:
        answer, text = text, ""
    elif typed and typed[1] != "task" and _is_answer(typed, part.tool):
        answer, text = typed[2].strip(), _around(typed)
    elif text.startswith('{"status"'):  # Roo's verdict on a call, perhaps followed by its output.
        answer = dig(embedded(text.partition("\n")[0]), "feedback")
    yield from tool_result(text, part.call, time, part.tool)
    yield from text_events("user", answer, time)


def _is_answer(typed: re.Match[str], tool: str | None) -> bool:
    before = typed.string[: typed.start()]
    if tool in _FILE_READERS:
        return before.startswith("The user ")
    return bool(_BEFORE_TYPED.match(before[-1000:]))


def _around(typed: re.Match[str]) -> str:
    return (typed.string[: typed.start()] + typed.string[typed.end() :]).strip()


def typed_text(text: Any) -> str | None:
    """Returns a title without the wrapper of the prompt from which it was made."""
    typed = _TYPED.search(string(text) or "")
    return string(typed[2].strip() if typed else text)
