"""Handles Claude Code's hooks.

Claude Code accepts a new tool result only in the shape of the old result, and each tool has its own.
"""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from lattice.errors import LatticeError
from lattice.hosts.hooks import protocol
from lattice.hosts.hooks.content import encoded, read_spill, text_of, with_text
from lattice.hosts.hooks.event import HookEvent
from lattice.system.files import read_if_present
from lattice.text.json_values import Fields, fields, text

# Their payloads hold the whole file, of which the model sees nothing.
_EDITORS = {"Edit", "MultiEdit", "NotebookEdit", "Write"}
# The field of the response that holds the text, by tool.
_TEXT_FIELDS = {"Grep": "content", "WebFetch": "result"}
# While these are present, Claude Code wraps the receipt as the preview of a file.
_SPILL_KEYS = ("persistedOutputPath", "persistedOutputSize")


class Output(NamedTuple):
    """A tool's output. If it can be swapped, `with_receipt` builds the response that holds a receipt."""

    data: bytes | str
    with_receipt: Callable[[str], Any] | None = None


def handle(event: HookEvent) -> Fields | None:
    """Handles one event, and returns the reply for Claude Code, if any."""
    handlers: dict[str, protocol.Handler] = {
        "SessionStart": _restore_server,
        "PostToolUse": _after_success,
        "PostToolUseFailure": _after_failure,
        "Stop": _after_turn,
    }
    return protocol.route(event, handlers)


def _after_turn(event: HookEvent) -> None:
    if event.workspace.moved_store:  # Hooks that name their store may lack a SessionStart hook.
        _restore_server(event)


def _restore_server(event: HookEvent) -> None:
    """Registers the MCP server again if the project's folder has moved, and tells the user."""
    try:
        if event.workspace.restore_claude_server():
            event.notify("The MCP server is now registered for this folder. Restart Claude Code to load it.")
    except (LatticeError, OSError, ValueError) as error:
        event.warn(f"The MCP server's registration could not be checked. {error}")


def _project_allows_receipts(event: HookEvent) -> bool:
    """Returns False if the project was installed with `--no-receipts`.

    Claude Code runs the user's global hooks as well as the project's, and both must obey the project.
    """
    settings = read_if_present(event.folder / ".claude" / "settings.local.json") or b""
    return not re.search(rb'lattice hook claude (?:[^"\\]|\\.)*--no-receipts', settings)


def _after_success(event: HookEvent) -> Fields | None:
    """Archives a tool's output, and swaps it for a receipt if it is long."""
    output = _read_output(event, str(event.require("tool_name")), event.require("tool_response"))
    replace = output.with_receipt is not None and _project_allows_receipts(event)
    receipt = protocol.archive(event, output.data, replace=replace)
    if receipt is None or output.with_receipt is None:
        return None
    swap = {"hookEventName": "PostToolUse", "updatedToolOutput": output.with_receipt(receipt)}
    return {"hookSpecificOutput": swap}


def _after_failure(event: HookEvent) -> None:
    """Archives the error. Claude Code ignores a replacement here."""
    protocol.archive(event, text_of(event.require("error")), error=True)


def _read_output(event: HookEvent, tool: str, response: Any) -> Output:
    """Finds the output in a response, whose shape depends on the tool."""
    if tool.startswith("mcp__"):  # First, since another server's words must never name a file to read.
        return _mcp_output(response)
    if tool in _EDITORS or response is None:
        return Output("")
    if not isinstance(response, dict):
        return Output(text_of(response) or json.dumps(response, ensure_ascii=False))
    if isinstance(response.get("stdout"), str):
        return _shell_output(event, response)
    if "file" in response:
        return _file_output(response)
    if (key := _TEXT_FIELDS.get(tool)) and text(response.get(key)):
        return Output(response[key], lambda receipt: response | {key: receipt})
    return Output(text_of(response.get("content")) or json.dumps(response, ensure_ascii=False))


def _mcp_output(response: Any) -> Output:
    content = response.get("content") if isinstance(response, dict) else response
    if isinstance(content, list | str):
        return Output(text_of(content), lambda receipt: with_text(content, receipt))
    return Output(json.dumps(response, ensure_ascii=False))


def _shell_output(event: HookEvent, response: Fields) -> Output:
    """Joins stdout and stderr. Stdout is read from Claude Code's file if it was cut short."""
    if response.get("isImage"):
        return Output("")
    spill = text(response.get("persistedOutputPath"))
    whole = read_spill(event, spill) if spill else None
    stdout = whole or encoded(response["stdout"])
    stderr = encoded(text_of(response.get("stderr")))
    if stdout and stderr and not stdout.endswith(b"\n"):
        stdout += b"\n"
    data = stdout + stderr
    if spill and not whole:
        return Output(data)  # A receipt would hide where the rest is.
    rest = {key: value for key, value in response.items() if key not in _SPILL_KEYS}
    if "stderr" in rest:
        rest["stderr"] = ""
    return Output(data, lambda receipt: rest | {"stdout": receipt})


def _file_output(response: Fields) -> Output:
    """Takes the text of a file that was read. An image, a PDF or a notebook has none to archive."""
    file = fields(response["file"])
    content = text(file.get("content")) or ""
    return Output(content, lambda receipt: response | {"file": file | {"content": receipt}})
