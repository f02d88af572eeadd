"""Reads Claude Code's edits, token usage, folders and branches."""

from typing import Any

from lattice.sources import edits
from lattice.sources.agents.claude.records import TOOL_RESULT_FILE
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.events.rendering import plain_text
from lattice.sources.values import Fields, array, decode, fields, objects, require_fields, string
from objects_format.framing import Record


def details(record: Record) -> RecordDetails:
    """Returns the details of one entry."""
    if record.hint == TOOL_RESULT_FILE:
        return RecordDetails()
    entry = require_fields(decode(record.data))
    message = fields(entry.get("message"))
    blocks = objects(message.get("content"))
    calls = [block for block in blocks if block.get("type") == "tool_use"]
    results = [block for block in blocks if string(block.get("tool_use_id"))]
    return RecordDetails(
        cwd=string(entry.get("cwd")),
        git_branch=string(entry.get("gitBranch")),
        usage=_usage(message),
        edits=[edit for call in calls for edit in _edits(call, entry.get("cwd"))],
        corrected_edits=_as_applied(results, fields(entry.get("toolUseResult"))),
        succeeded_calls=[result.get("tool_use_id", "") for result in results if _made_its_edits(result)],
        creating_calls=[result.get("tool_use_id", "") for result in results if _created_a_file(result)],
        failed_calls=[result.get("tool_use_id", "") for result in results if result.get("is_error")],
    )


def _usage(message: Fields) -> TokenUsage | None:
    usage = fields(message.get("usage"))
    if not usage or message.get("model") == "<synthetic>":
        return None
    return TokenUsage(
        reply=string(message.get("id")),
        model=string(message.get("model")),
        input=token_count(usage.get("input_tokens")),
        output=token_count(usage.get("output_tokens")),
        cache_read=token_count(usage.get("cache_read_input_tokens")),
        cache_write=token_count(usage.get("cache_creation_input_tokens")),
    )


def _edits(block: Fields, cwd: Any) -> list[Edit]:
    call, arguments = block.get("id"), fields(block.get("input"))
    path = arguments.get("file_path")
    match block.get("name"):
        case "Edit" | "MultiEdit":
            changes = objects(arguments.get("edits")) or [arguments]
            pairs = [(change.get("old_string"), change.get("new_string")) for change in changes]
            return edits.replacements(call, path, pairs)
        case "Write":
            return edits.whole_file(call, path, arguments.get("content"))
        case "NotebookEdit":
            source = "" if arguments.get("edit_mode") == "delete" else arguments.get("new_source")
            return edits.whole_file(call, arguments.get("notebook_path"), source)
        case "Bash":
            return edits.shell(call, arguments.get("command"), cwd)
    return []


def _as_applied(results: list[Fields], outcome: Fields) -> list[Edit]:
    """Returns the whole lines that an edit changed. Its call may give parts of lines, or the whole file."""
    if len(results) != 1 or not (outcome.get("structuredPatch") or outcome.get("type") == "update"):
        return []
    hunks = objects(outcome.get("structuredPatch"))
    diff = [line for hunk in hunks for line in ("@@", *array(hunk.get("lines")))]
    return edits.from_diff(results[0].get("tool_use_id"), outcome.get("filePath"), diff[1:])


def _created_a_file(result: Fields) -> bool:
    return (string(result.get("content")) or "").startswith("File created successfully")


def _made_its_edits(result: Fields) -> bool:
    if not result.get("is_error"):
        return True
    output = plain_text(result.get("content"))
    return output.startswith("Exit code ") and edits.wrote_before_failing(output)
