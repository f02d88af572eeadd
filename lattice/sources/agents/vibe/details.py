"""Reads Vibe's edits, token usage and branch."""

import re
from typing import Any

from lattice.sources import edits
from lattice.sources.containers.side_records import totals_in
from lattice.sources.details import Edit, RecordDetails, TokenUsage, running_total
from lattice.sources.events.rendering import plain_text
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

_SEARCH_REPLACE = r"(?ms)^<{5,} SEARCH\r?\n(.*?)^={5,}\r?\n(.*?)^>{5,} REPLACE"
_FAILURES = ("<tool_error>", "<user_cancellation>", "Tool execution not permitted")


def details(record: Record) -> RecordDetails:
    """Returns the details of a message, an entry of the history or the session's summary."""
    entry = require_fields(decode(record.data))
    if summary := totals_in(record):
        return RecordDetails(git_branch=string(summary.get("git_branch")), usage=_usage(summary))
    if entry.get("type") == "effect":
        return _effect_details(entry)
    if answered := string(entry.get("tool_call_id")):
        return _outcome(answered, entry)
    calls = [(call.get("id"), fields(call.get("function"))) for call in objects(entry.get("tool_calls"))]
    return RecordDetails(
        edits=[edit for call, tool in calls for edit in _edits(call, tool.get("name"), tool.get("arguments"))]
    )


def _outcome(call: str, result: Fields) -> RecordDetails:
    output = plain_text(result.get("content"))
    if not output.startswith(_FAILURES) and not dig(result, "tool_result", "cancelled"):
        return RecordDetails(succeeded_calls=[call])
    has_written = "Command failed" in output and edits.wrote_before_failing(output)
    return RecordDetails(succeeded_calls=[call] if has_written else [], failed_calls=[call])


def _effect_details(effect: Fields) -> RecordDetails:
    call, state = string(effect.get("id")) or "", fields(effect.get("state"))
    command = fields(dig(state, "output", "structured_content"))
    has_failed = command.get("returncode")
    has_written = not has_failed or edits.wrote_before_failing(plain_text(command.get("stderr")))
    return RecordDetails(
        edits=_edits(call, dig(effect, "detail", "toolName"), dig(effect, "detail", "input")),
        succeeded_calls=[call] if state.get("status") == "completed" and has_written else [],
        failed_calls=[call] if state.get("status") == "failed" or has_failed else [],
    )


def _usage(summary: Fields) -> TokenUsage | None:
    counts = (summary.get("input"), summary.get("output"), summary.get("cached"), 0)
    return running_total(string(summary.get("model")), counts)


def _edits(call: Any, tool: Any, given: Any) -> list[Edit]:
    arguments = fields(embedded(given))
    path = pick(arguments, "file_path", "path")
    match normalized(tool).removeprefix("file_system."):
        case "edit":
            return edits.replacement(call, path, arguments.get("old_string"), arguments.get("new_string"))
        case "search_replace":
            blocks = re.findall(_SEARCH_REPLACE, string(arguments.get("content")) or "")
            return edits.replacements(call, path, blocks)
        case "write_file":
            return edits.whole_file(call, path, arguments.get("content"))
        case "bash":
            return edits.shell(call, arguments.get("command"))
    return []
