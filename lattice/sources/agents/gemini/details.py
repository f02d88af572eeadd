"""Reads Gemini CLI's edits and token usage."""

from lattice.sources import edits
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.values import Fields, decode, dig, fields, objects, require_fields, string
from objects_format.framing import Record


def details(record: Record) -> RecordDetails:
    """Returns the details of one message or update. A call is recorded together with its result."""
    entry = require_fields(decode(record.data))
    calls = [call for call in objects(entry.get("toolCalls")) if string(call.get("id"))]
    return RecordDetails(
        usage=_usage(entry),
        edits=[edit for call in calls for edit in _edits(call)],
        succeeded_calls=[call.get("id", "") for call in calls if call.get("status") == "success"],
        failed_calls=[call.get("id", "") for call in calls if call.get("status") in ("error", "cancelled")],
    )


def _usage(message: Fields) -> TokenUsage | None:
    tokens = fields(message.get("tokens"))
    if not tokens:
        return None
    cached = token_count(tokens.get("cached"))
    return TokenUsage(
        reply=string(message.get("id")),
        model=string(message.get("model")),
        input=max(0, token_count(tokens.get("input")) - cached),
        output=token_count(tokens.get("output")) + token_count(tokens.get("thoughts")),
        cache_read=cached,
    )


def _edits(tool_call: Fields) -> list[Edit]:
    call, arguments = tool_call.get("id"), fields(tool_call.get("args"))
    path = arguments.get("file_path")
    match tool_call.get("name"):
        case "replace":
            return edits.replacement(call, path, arguments.get("old_string"), arguments.get("new_string"))
        case "write_file":
            shown = edits.unified_diff(call, path, dig(tool_call, "resultDisplay", "fileDiff"))
            return shown or edits.whole_file(call, path, arguments.get("content"))
        case "run_shell_command":
            folder = arguments.get("dir_path") or arguments.get("directory")
            return edits.shell(call, arguments.get("command"), folder)
    return []
