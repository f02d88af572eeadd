"""Tells the person's words from what Gemini CLI sends in the user's role."""

import re

from msgspec.structs import replace

from lattice.sources.events.content import content_events, shell_run, text_events
from lattice.sources.events.injected import InjectedText
from lattice.sources.model import Event
from lattice.sources.values import Fields, dig, embedded, fields

INJECTED = InjectedText(
    tags=dict.fromkeys(("hook_context", "loaded_context"), "system"),
    prefixes=(
        "System: Potential loop detected.", "System: Please continue.", "Background execution update:\n",
        "This is the Gemini CLI. We are setting up the context", "Here is the user's editor context",
        "Here is a summary of changes in the user's editor context", "### [System Note: ",
    ),
)  # fmt: skip

_FILES_START = "--- Content from referenced files ---"
_FILES_END = "--- End of content ---"
_SHELL_RUN = (
    r"(?s)I ran the following shell command:\n```sh\n(.*?)\n```\n\n"
    r"This produced the following result:\n```\n(.*)\n```\s*"
)
_STEERING = r"(?s)User (?:steering update|hints):\n<user_input>\n(.*?)\n</user_input>"


def prompt_events(message: Fields, time: int | None) -> list[Event]:
    """Returns the events of a message in the user's role.

    `displayContent` is what the person typed, where the model was sent more, as for a custom command.
    """
    sent = content_events("user", message.get("content"), time)
    typed = content_events("user", message.get("displayContent"), time)
    if typed:
        return typed + _not_typed([event for event in sent if event not in typed])
    events: list[Event] = []
    for number, event in enumerate(sent):
        if event.role == "user" and _FILES_START in event.text:
            request, _, files = event.text.partition(_FILES_START)
            attached = [replace(event, text=files), *sent[number + 1 :]]
            return events + text_events("user", request.strip(), time) + _not_typed(attached)
        events += _unwrapped(event)
    return events


def _not_typed(events: list[Event]) -> list[Event]:
    """Returns the events with the user's as the system's, less the marks around attached files."""
    result = []
    for event in events:
        text = event.text.replace(_FILES_START, "").replace(_FILES_END, "").strip()
        result += text_events("system", text, event.time) if event.role == "user" else [event]
    return result


def _unwrapped(event: Event) -> list[Event]:
    """Takes a command that the person ran, or a hint typed while the agent worked, out of its wording."""
    if event.role != "user":
        return [event]
    if run := re.fullmatch(_SHELL_RUN, event.text):
        return shell_run(run[1], run[2], event.time)
    hint = re.match(_STEERING, event.text)
    return text_events("user", hint[1], event.time) if hint else [event]


def answer_events(result: Event) -> list[Event]:
    """Returns the person's answers, if this is the result of the tool that asks them questions."""
    answers = fields(dig(embedded(result.text), "answers")) if result.tool == "ask_user" else {}
    return [event for answer in answers.values() for event in text_events("user", answer, result.time)]
