"""Tells who wrote each part of a Codex message: the person, the model, another agent or Codex itself."""

import re
from typing import Any

from msgspec.structs import replace

from lattice.sources.events.content import content_events, text_events
from lattice.sources.events.injected import InjectedText
from lattice.sources.model import Event
from lattice.sources.values import Fields, array, decode_or_none, dig, embedded, fields, objects, string

INJECTED = InjectedText(
    tags=dict.fromkeys(
        (
            "codex_internal_context", "goal_context", "hook_prompt", "user_action", "heartbeat",
            "codex_delegation", "in-app-browser-context", "app-context", "collaboration_mode",
            "skills_instructions", "apps_instructions", "plugins_instructions", "model_switch",
            "current_time_reminder", "ide_context",
        ),
        "system",
    ),
    only_at_start=frozenset({"heartbeat", "user_action"}),
    prefixes=(
        "<external_", "<permissions instructions>",
        "Warning: apply_patch was requested via ", "Warning: The maximum number of unified exec processes",
        "Warning: Your account was flagged for", "Another language model started to solve this problem",
        "You are performing a CONTEXT CHECKPOINT COMPACTION",
    ),
)  # fmt: skip

_IDE_REQUEST = r"(?m)^#{1,2} My request(?: for Codex:?|:)"
_IMAGE_MARK = r"<image(?: [^\n]*)?>|</image>"
_QUESTION_REPLY = r"(?s)\s*<send_user_message_question_reply>(.*)</send_user_message_question_reply>\s*"
_OWN_GOAL = r'<codex_internal_context source="user_goal">\s*User set the goal: (".*")\n'
# A review of what another thread wants to run, which retells that thread, or a run on a schedule.
_OWN_TASK = r"The following is the Codex agent history|Automation: [^\n]*\nAutomation ID: "
# The app draws these as buttons, footnotes and panels.
_REPLY_MARKS = r"(?ms)^(::[a-z-]+\{[^\n]*\})$|<oai-mem-citation>(.*?)</oai-mem-citation>"
_INLINE_MARKS = "\ue200[^\ue201]{0,500}\ue201|(?m:^</?proposed_plan>$)"
_ENVELOPE = r"Message Type: (\w+)\n(?:[A-Z][\w ]*: [^\n]*\n)*Payload:\n?"


def prompt_events(content: Any, time: int | None) -> list[Event]:
    """Returns the events of a message in the user's role."""
    blocks = array(content) or [content]
    if re.match(_OWN_TASK, _text_of(blocks[0])):
        return [replace(event, is_task=True) for event in content_events("system", blocks, time)]
    return [event for block in blocks for event in _prompt_block_events(block, time)]


def _prompt_block_events(block: Any, time: int | None) -> list[Event]:
    text = _text_of(block)
    if text.startswith("<"):
        if re.fullmatch(_IMAGE_MARK, text):
            return []
        if typed := _typed_in_wrapper(text):
            return [event for words in typed for event in text_events("user", words, time)]
    # An editor or the app lists open and attached files first.
    if "# My request" in text and (heading := re.search(_IDE_REQUEST, text)):
        context, request = text[: heading.start()], text[heading.end() :]
        return text_events("system", context.strip(), time) + text_events("user", request.strip(), time)
    return content_events("user", block, time)


def _typed_in_wrapper(text: str) -> list[str]:
    """Returns the goal that the person set, or their answers to questions that did not hold up the turn."""
    typed = []
    if goal := re.match(_OWN_GOAL, text):
        typed = [decode_or_none(goal[1].encode())]
    elif reply := re.fullmatch(_QUESTION_REPLY, text):
        answers = decode_or_none(reply[1].encode())
        typed = [dig(answer, "answer") for answer in array(answers) or [answers]]
    return [words for words in typed if string(words)]


def _text_of(block: Any) -> str:
    return string(block) or string(fields(block).get("text")) or ""


def answer_events(output: Any, time: int | None) -> list[Event]:
    """Returns the person's answers, if this is the output of the tool that asks them questions."""
    if not (isinstance(output, str) and output.startswith('{"answers"')):
        return []
    by_question = fields(dig(embedded(output), "answers"))
    answers = [
        string(answer) or "" for given in by_question.values() for answer in array(dig(given, "answers"))
    ]
    return [
        event for text in answers for event in text_events("user", text.removeprefix("user_note: "), time)
    ]


def reply_events(content: Any, time: int | None) -> list[Event]:
    """Returns the events of a reply, with what it tells the app set apart from what it tells the person."""
    return [part for event in content_events("assistant", content, time) for part in _split_reply(event)]


def _split_reply(reply: Event) -> list[Event]:
    text = reply.text
    if reply.kind != "message" or not ("::" in text or "</" in text or "\ue200" in text):
        return [reply]
    marks = [directive or citation.strip() for directive, citation in re.findall(_REPLY_MARKS, text)]
    prose = re.sub(_INLINE_MARKS, "", re.sub(_REPLY_MARKS, "", text))
    if prose == text:
        return [reply]
    said = text_events("assistant", prose.strip(), reply.time)
    return said + text_events("system", "\n".join(marks), reply.time)


def agent_message_events(message: Fields, time: int | None) -> list[Event]:
    """Returns what one agent told another, without its envelope. An encrypted part has no text."""
    content = message.get("content")
    text = string(content) or "\n".join(filter(None, map(_text_of, objects(content))))
    envelope = re.match(_ENVELOPE, text)
    events = text_events("system", text[envelope.end() :] if envelope else text, time)
    is_task = envelope is not None and envelope[1] == "NEW_TASK"
    return [replace(event, name=string(message.get("author")), is_task=is_task) for event in events]
