"""Codex's hooks only archive. Its default model calls tools from scripts, which a swap would break."""

import json

from lattice.hosts.hooks import protocol
from lattice.hosts.hooks.content import text_of
from lattice.hosts.hooks.event import HookEvent
from lattice.install.json_values import Fields


def handle(event: HookEvent) -> Fields | None:
    return protocol.route(event, {"PostToolUse": _after_call})


def _after_call(event: HookEvent) -> None:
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
