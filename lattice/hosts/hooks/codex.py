"""Handles Codex's hooks, which archive but never swap a result.

Codex's default model calls tools from scripts, which a receipt would break.
"""

import json

from lattice.hosts.hooks import protocol
from lattice.hosts.hooks.content import text_of
from lattice.hosts.hooks.event import HookEvent
from lattice.text.json_values import Fields


def handle(event: HookEvent) -> Fields | None:
    """Handles one event. There is never a reply for Codex."""
    return protocol.route(event, {"PostToolUse": _after_call})


def _after_call(event: HookEvent) -> None:
    """Archives a tool's output: a shell's text, an MCP result, or any other object as JSON."""
    response = event.require("tool_response")
    if not isinstance(response, dict):
        protocol.archive(event, text_of(response))
    elif "content" in response:
        output = text_of(response["content"]) or _as_json(response.get("structuredContent"))
        protocol.archive(event, output, error=response.get("isError") is True)
    else:
        protocol.archive(event, _as_json(response))


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if value else ""
