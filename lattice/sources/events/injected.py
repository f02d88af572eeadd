"""Tells what a person typed from what an agent injected into the same message."""

import re
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct
from msgspec.structs import replace

from lattice.sources.model import Event
from objects_format.derived import Role

_OPENING_TAG = r"(?<!`)<([A-Za-z_-]{4,40})(?: [^<>\n]{0,300})?>"


class InjectedText(Struct, frozen=True, kw_only=True):
    """The marks by which injected text is known within a message in the user's role."""

    tags: Mapping[str, Role | None] = {}
    """Whose words each `<tag>` holds. None drops a tag that only repeats the text beside it."""
    prefixes: tuple[str, ...] = ()
    """A message that starts with one of these is injected as a whole."""
    only_at_start: frozenset[str] = frozenset()
    """Those of `tags` that count only ahead of the person's words, since pasted XML may well have them."""

    def split(self, message: Event) -> list[Event]:
        """Returns the parts of a message in the user's role, each with the role of its real author."""
        text = message.text
        if text.startswith(self.prefixes):
            return [replace(message, role="system")]
        if "<" not in text:
            return [message]
        parts: list[Event] = []
        for tag, part in self._cut_at_tags(text):
            role = self.tags[tag] if tag else "user"
            if tag == "command-args" and parts and parts[-1].role == "user":
                part = f"{parts.pop().text} {part}"
            if role and part.strip():
                is_whole_text = len(part) == len(text)
                event = replace(message, role=role, text=part if is_whole_text else part.strip())
                if role == "tool":
                    event = replace(event, kind="tool_result")
                parts.append(replace(event, is_command=True) if tag == "bash-input" else event)
        return parts

    def split_events(self, events: Iterable[Event]) -> list[Event]:
        """Returns the events, with each of the user's messages replaced by its parts."""
        result = []
        for event in events:
            result += self.split(event) if event.role == "user" and event.kind == "message" else [event]
        return result

    def _cut_at_tags(self, text: str) -> Iterator[tuple[str | None, str]]:
        """Yields each run of the text with the known tag around it, or with None.

        A tag that never closes is only being mentioned, unless it opens the text.
        """
        done = 0
        unclosed = set()
        for opening in re.finditer(_OPENING_TAG, text):
            tag = opening[1]
            if opening.start() < done or tag not in self.tags or tag in unclosed:
                continue
            if tag in self.only_at_start and text[done : opening.start()].strip():
                continue
            end = text.find(f"</{tag}>", opening.end())
            if end < 0:
                if opening.start() or text.startswith(" ", opening.end()):
                    unclosed.add(tag)
                    continue
                end = len(text)
            yield None, text[done : opening.start()]
            yield tag, text[opening.end() : end]
            done = end + len(f"</{tag}>")
        yield None, text[done:]


# These marks apply in every format, and must never change: a log without an id of its own is named after
# the first record that they do not call injected. A new mark goes into its agent's `Adapter.injected`.
COMMON = InjectedText(
    tags={
        **dict.fromkeys(("command-name", "command-args", "bash-input", "user_query"), "user"),
        **dict.fromkeys(("bash-stdout", "bash-stderr"), "tool"),
        **dict.fromkeys(
            (
                "system-reminder", "local-command-stdout", "local-command-stderr", "local-command-caveat",
                "task-notification", "ide_opened_file", "ide_selection", "ide_diagnostics",
                "teammate-message", "user-prompt-submit-hook", "session-start-hook", "bash-notification",
                "environment_context", "user_instructions", "subagent_notification", "turn_aborted",
                "user_shell_command", "skill", "recommended_plugins",
                "user_info", "attached_files", "additional_data", "system_reminder", "git_status",
                "open_and_recently_viewed_files", "project_layout", "agent_transcripts", "cursor_commands",
                "session_context", "state_snapshot", "EnvironmentContext", "steering-reminder",
            ),
            "system",
        ),
        "command-message": None,
    },
    prefixes=(
        "[Request interrupted", "[SUGGESTION MODE", "Caveat: The messages below were generated",
        "This session is being continued from a previous conversation", "# AGENTS.md instructions",
        "# AGENTS.md\n", "<scratchpad>\n", '{"task_id":',
    ),
)  # fmt: skip
