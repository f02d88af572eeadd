"""Conversations as the evaluations' TOML files spell them, and as the logs that lattice imports.

A turn is `{user = ...}`, `{assistant = ...}` or `{tool = ..., input = ..., output = ...}`, and a
message may name the `fact` that it states. In an output, `@repeat 3 row {n}` stands for three rows.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

_PACE = timedelta(minutes=1)
_REPEAT = re.compile(r"^@repeat (\d+) (.*)$", re.MULTILINE)
_PARAMETERS = {"Bash": "command", "Grep": "pattern", "Read": "file_path", "Write": "file_path"}


class Turn(Struct, frozen=True, forbid_unknown_fields=True):
    user: str = ""
    assistant: str = ""
    tool: str | None = None
    input: str = ""
    output: str = ""
    fact: str | None = None

    @property
    def role(self) -> str:
        return "tool" if self.tool else "user" if self.user else "assistant"

    @property
    def text(self) -> str:
        return self.user or self.assistant or _REPEAT.sub(_rows, self.output)


class ScriptedConversation(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    start: datetime
    turns: list[Turn]

    def timeline(self) -> Iterator[tuple[datetime, Turn]]:
        return ((self.start + number * _PACE, turn) for number, turn in enumerate(self.turns))


def write_log(conversation: ScriptedConversation, folder: Path) -> None:
    """Writes a Claude Code log, unless there are fact keys, which only the canonical format carries."""
    if any(turn.fact for turn in conversation.turns):
        document = msgspec.json.format(msgspec.json.encode(_canonical(conversation)))
        (folder / f"{conversation.name}.json").write_bytes(document)
    else:
        lines = msgspec.json.Encoder().encode_lines(_claude_records(conversation))
        (folder / f"{conversation.name}.jsonl").write_bytes(lines)


def _rows(repeat: re.Match[str]) -> str:
    return "\n".join(repeat[2].replace("{n}", str(n)) for n in range(1, int(repeat[1]) + 1))


def _canonical(conversation: ScriptedConversation) -> dict[str, Any]:
    messages = [
        {"role": turn.role, "content": turn.text, "timestamp": time}
        | ({"fact_key": turn.fact} if turn.fact else {})
        | ({"tool": turn.tool} if turn.tool else {})
        for time, turn in conversation.timeline()
    ]
    return {"schema": "context-lattice/v1", "conversation_id": conversation.name, "messages": messages}


def _claude_records(conversation: ScriptedConversation) -> Iterator[dict[str, Any]]:
    for number, (time, turn) in enumerate(conversation.timeline()):
        for role, block in _claude_blocks(turn, call=f"toolu_{number}"):
            yield {
                "type": role,
                "sessionId": conversation.name,
                "uuid": f"{conversation.name}-{number}-{role}",
                "timestamp": time,
                "message": {"role": role, "content": [block]},
            }


def _claude_blocks(turn: Turn, call: str) -> list[tuple[str, dict[str, Any]]]:
    if not turn.tool:
        return [(turn.role, {"type": "text", "text": turn.text})]
    arguments = {_PARAMETERS[turn.tool]: turn.input}
    return [
        ("assistant", {"type": "tool_use", "id": call, "name": turn.tool, "input": arguments}),
        ("user", {"type": "tool_result", "tool_use_id": call, "content": turn.text}),
    ]
