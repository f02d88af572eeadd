"""Claude Code's hooks. It takes a new result only in the shape of the old one, and each tool has its own."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from lattice.errors import LatticeError
from lattice.hosts.hooks import protocol
from lattice.hosts.hooks.content import encoded, read_spill, text_of, with_text
from lattice.hosts.hooks.event import HookEvent
from lattice.install.json_values import Fields, fields, text
from lattice.install.projects import find_project
from lattice.system.files import read_if_present

# Their payloads hold the whole file, of which the model sees nothing.
_EDITORS = {"Edit", "MultiEdit", "NotebookEdit", "Write"}
_TEXT_FIELDS = {"Grep": "content", "WebFetch": "result"}
# While these are present, Claude Code wraps the receipt as the preview of a file.
_SPILL_KEYS = ("persistedOutputPath", "persistedOutputSize")


class Output(NamedTuple):
    """What a tool said and, where it can be swapped, the response that says a receipt instead."""

    data: bytes | str
    saying: Callable[[str], Any] | None = None


def handle(event: HookEvent) -> Fields | None:
    handlers = {"PostToolUse": _after_success, "PostToolUseFailure": _after_failure}
    return protocol.route(event, handlers | {"SessionStart": _restore_server, "Stop": _after_turn})


def _after_turn(event: HookEvent) -> None:
    if event.moved_store:  # Hooks that name their store may date from before SessionStart was installed.
        _restore_server(event)


def _restore_server(event: HookEvent) -> None:
    from lattice.install.plans import restore_claude_server

    try:
        if restore_claude_server(find_project(event.folder)):
            event.notify("The MCP server is now registered for this folder. Restart Claude Code to load it.")
    except (LatticeError, OSError, ValueError) as error:
        event.warn(f"The MCP server's registration could not be checked. {error}")


def _project_allows_receipts(event: HookEvent) -> bool:
    """Claude Code runs the user's hooks as well as the project's, so both obey the project's choice."""
    settings = read_if_present(event.folder / ".claude" / "settings.local.json") or b""
    return not re.search(rb'lattice hook claude (?:[^"\\]|\\.)*--no-receipts', settings)


def _after_success(event: HookEvent) -> Fields | None:
    output = _output(event, str(event.require("tool_name")), event.require("tool_response"))
    replace = output.saying is not None and _project_allows_receipts(event)
    receipt = protocol.archive(event, output.data, replace=replace)
    if receipt is None or output.saying is None:
        return None
    swap = {"hookEventName": "PostToolUse", "updatedToolOutput": output.saying(receipt)}
    return {"hookSpecificOutput": swap}


def _after_failure(event: HookEvent) -> None:
    """Claude Code ignores a replacement here."""
    protocol.archive(event, text_of(event.require("error")), error=True)


def _output(event: HookEvent, tool: str, response: Any) -> Output:
    if tool.startswith("mcp__"):  # First, since another server's words must never name a file to read.
        return _mcp(response)
    if tool in _EDITORS or response is None:
        return Output("")
    if not isinstance(response, dict):
        return Output(text_of(response) or json.dumps(response, ensure_ascii=False))
    if isinstance(response.get("stdout"), str):
        return _shell(event, response)
    if "file" in response:
        return _file(response)
    if (key := _TEXT_FIELDS.get(tool)) and text(response.get(key)):
        return Output(response[key], lambda receipt: response | {key: receipt})
    return Output(text_of(response.get("content")) or json.dumps(response, ensure_ascii=False))


def _mcp(response: Any) -> Output:
    content = response.get("content") if isinstance(response, dict) else response
    if isinstance(content, list | str):
        return Output(text_of(content), lambda receipt: with_text(content, receipt))
    return Output(json.dumps(response, ensure_ascii=False))


def _shell(event: HookEvent, response: Fields) -> Output:
    if response.get("isImage"):
        return Output("")
    spill = text(response.get("persistedOutputPath"))
    whole = read_spill(event, spill) if spill else None
    out, err = whole or encoded(response["stdout"]), encoded(text_of(response.get("stderr")))
    data = out + (b"\n" if out and err and not out.endswith(b"\n") else b"") + err
    if spill and not whole:
        return Output(data)  # A receipt would hide where the rest is.
    rest = {key: value for key, value in response.items() if key not in _SPILL_KEYS}
    if "stderr" in rest:
        rest["stderr"] = ""
    return Output(data, lambda receipt: rest | {"stdout": receipt})


def _file(response: Fields) -> Output:
    """An image, a PDF or a notebook has no `content`, and is not archived."""
    file = fields(response["file"])
    content = text(file.get("content")) or ""
    return Output(content, lambda receipt: response | {"file": file | {"content": receipt}})
