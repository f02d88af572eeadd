"""Tells the person's words from Claude Code's, in the entries that it files under the user."""

import re

from lattice.sources.events.content import text_events
from lattice.sources.events.injected import InjectedText
from lattice.sources.model import Event
from lattice.sources.values import Fields, decode, dig, fields

INJECTED = InjectedText(
    tags={
        "user-memory-input": "user",
        **dict.fromkeys(
            (
                "agent-message", "cross-session-message", "channel", "tick", "scheduled-task",
                "fork-boilerplate", "command-contents", "bash-exit-code", "system_instruction",
                "post-tool-use-hook", "background-task-output",
            ),
            "system",
        ),
    },
    only_at_start=frozenset({"channel", "tick"}),
    prefixes=(
        "<task-id>", "Stop hook feedback:", "Base directory for this skill:", "[Image: source:",
        "[Image: original ", "Another Claude session sent a message", "Unknown slash command: ",
        "Unknown skill: ", "Your task is to create a detailed summary of the conversation",
    ),
)  # fmt: skip

_ANSWERED = ("Your questions have been answered:", "User has answered your question", "The user answered:")
_REFUSED = ("The user doesn't want to proceed with this tool use.", "Permission for this tool use was denied")
_REASON = (
    r"(?s)(?:the user said:|reason for the rejection:)\s*+(?!The user wants to clarify)"
    r"(.+?)(?:\n\nNote: The user's next message.*)?\Z"
)
_PASTE_MARK = r"</?pasted_content(?: [^<>\n]*)?>\n?"


def typed_in_result(result: Event, data: bytes) -> list[Event]:
    """Returns what the person put into a tool's result: answers to questions, or why they refused the call.

    `data` is the whole entry, which lists the answers one by one.
    """
    if result.text.startswith(_ANSWERED):
        texts = _answers(fields(dig(decode(data), "toolUseResult")))
        return [event for text in texts for event in text_events("user", text, result.time)]
    reason = re.search(_REASON, result.text) if result.text.startswith(_REFUSED) else None
    return text_events("user", reason[1], result.time) if reason else []


def _answers(outcome: Fields) -> list[object]:
    notes = [dig(annotation, "notes") for annotation in fields(outcome.get("annotations")).values()]
    return [*fields(outcome.get("answers")).values(), *notes]


def without_paste_marks(text: str) -> str:
    """Returns a prompt without the tags that Claude Code puts around what the person pasted into it."""
    return (re.sub(_PASTE_MARK, "", text).strip() or text) if "<pasted_content" in text else text
