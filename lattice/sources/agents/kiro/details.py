"""Reads Kiro's edits and model. It counts credits, not tokens."""

from collections.abc import Iterator
from typing import Any

from lattice.sources import edits
from lattice.sources.details import Edit, RecordDetails
from lattice.sources.values import (
    Fields,
    decode,
    dig,
    embedded,
    fields,
    normalized,
    objects,
    pick,
    require_fields,
    string,
)
from objects_format.framing import Record

_WRITING = (
    "write", "fs_write", "fswrite", "fs_append", "fsappend", "str_replace", "strreplace",
    "create", "replace", "append",
)  # fmt: skip
_SHELLS = ("shell", "execute_bash", "executebash", "runcommand")


def details(record: Record) -> RecordDetails:
    """Returns one record's details, whichever of Kiro's shapes it has."""
    entry = require_fields(decode(record.data))
    outcomes = {call: normalized(status) for call, status in _outcomes(entry) if string(call)}
    return RecordDetails(
        cwd=string(dig(entry, "user", "env_context", "env_state", "current_working_directory")),
        model=string(dig(entry, "request_metadata", "model_id")),
        edits=[edit for call, tool, given in _calls(entry) for edit in _edits(call, tool, given)],
        succeeded_calls=[call for call, status in outcomes.items() if status in ("success", "accepted")],
        failed_calls=[call for call, status in outcomes.items() if status == "error"],
    )


def _blocks(entry: Fields) -> list[Fields]:
    return [fields(block.get("data")) for block in objects(dig(entry, "data", "content"))]


def _calls(entry: Fields) -> Iterator[tuple[Any, Any, Any]]:
    """Yields each call's id, tool and arguments."""
    for block in _blocks(entry):
        yield block.get("toolUseId"), block.get("name"), block.get("input")
    for use in objects(dig(entry, "assistant", "ToolUse", "tool_uses")):
        yield use.get("id"), use.get("name"), use.get("args")
    payload = fields(entry.get("payload"))
    yield payload.get("toolCallId"), pick(payload, "toolName", "name"), pick(payload, "args", "input")
    yield entry.get("actionId"), entry.get("actionType"), entry.get("input")


def _outcomes(entry: Fields) -> Iterator[tuple[Any, Any]]:
    """Yields each finished call's id and status."""
    for block in _blocks(entry):
        yield block.get("toolUseId"), block.get("status")
    for result in objects(dig(entry, "user", "content", "ToolUseResults", "tool_use_results")):
        yield result.get("tool_use_id"), result.get("status")
    payload = fields(entry.get("payload"))
    if payload.get("type") == "tool_result":
        yield payload.get("toolCallId"), "error" if payload.get("success") is False else "success"
    yield entry.get("actionId"), entry.get("actionState")


def _edits(call: Any, tool: Any, given: Any) -> list[Edit]:
    arguments = fields(embedded(given))
    if normalized(tool) in _SHELLS:
        return edits.shell(call, arguments.get("command"), pick(arguments, "working_dir", "cwd"))
    if normalized(tool) not in _WRITING:
        return []
    path = pick(arguments, "path", "file")
    old = pick(arguments, "oldStr", "old_str", "originalContent")
    new = pick(arguments, "newStr", "new_str", "modifiedContent", "content", "file_text", "text")
    return edits.replacement(call, path, old, new) if old else edits.whole_file(call, path, new)
