"""Reads Crush's edits. It counts only the tokens of the latest request, so there is no usage to read."""

import re

from lattice.sources import edits
from lattice.sources.details import Edit, RecordDetails
from lattice.sources.values import Fields, decode, embedded, fields, objects, require_fields, string
from objects_format.framing import Record

_WRITTEN_PATH = r"(?m)(?:written|to file): (.+?)(?: \(\d+ edit\(s\) failed\))?$"


def details(record: Record) -> RecordDetails:
    """Returns the details of one message."""
    message = require_fields(decode(record.data))
    parts = [fields(part.get("data")) for part in objects(message.get("parts"))]
    results = {call: part for part in parts if (call := string(part.get("tool_call_id")))}
    return RecordDetails(
        model=string(message.get("model")),
        edits=[edit for part in parts for edit in _edits(part)],
        corrected_edits=[edit for call, result in results.items() for edit in _real_edits(call, result)],
        succeeded_calls=[call for call, result in results.items() if _made_its_edits(result)],
        failed_calls=[call for call, result in results.items() if result.get("is_error")],
    )


def _made_its_edits(result: Fields) -> bool:
    """Says whether a call's edits were made. Crush marks a failed command only by its exit code."""
    output = string(result.get("content")) or ""
    has_failed = result.get("name") == "bash" and "Exit code " in output
    return not result.get("is_error") and (not has_failed or edits.wrote_before_failing(output))


def _edits(tool_call: Fields) -> list[Edit]:
    call, arguments = tool_call.get("id"), fields(embedded(tool_call.get("input")))
    path = arguments.get("file_path")
    match tool_call.get("name"):
        case "edit" | "multiedit":
            changes = [*objects(arguments.get("edits")), arguments]
            pairs = [(change.get("old_string"), change.get("new_string")) for change in changes]
            return edits.replacements(call, path, pairs)
        case "write":
            return edits.whole_file(call, path, arguments.get("content"))
        case "bash":
            return edits.shell(call, arguments.get("command"), arguments.get("working_dir"))
    return []


def _real_edits(call: str, result: Fields) -> list[Edit]:
    """Returns what changed when a file was overwritten, or when only some of several edits applied."""
    written = re.search(_WRITTEN_PATH, string(result.get("content")) or "")
    metadata = fields(embedded(result.get("metadata")))
    if written and metadata.get("edits_failed"):
        return edits.replacement(call, written[1], metadata.get("old_content"), metadata.get("new_content"))
    return edits.unified_diff(call, written[1], metadata.get("diff")) if written else []
