"""Reads OpenHands's edits and token usage."""

from lattice.sources import edits
from lattice.sources.containers.side_records import totals_in
from lattice.sources.details import Edit, RecordDetails, TokenUsage, running_total
from lattice.sources.events.rendering import plain_text
from lattice.sources.values import Fields, decode, fields, pick, require_fields, string
from objects_format.framing import Record


def details(record: Record) -> RecordDetails:
    """Returns the details of one event, or of the summary of the conversation's state."""
    event = require_fields(decode(record.data))
    call = string(event.get("tool_call_id")) or ""
    match event.get("kind"):
        case "ActionEvent":
            return RecordDetails(edits=_edits(call, event.get("tool_name"), fields(event.get("action"))))
        case "ObservationEvent":
            return _outcome(call, fields(event.get("observation")))
        case "AgentErrorEvent" | "UserRejectObservation":
            return RecordDetails(failed_calls=[call])
    return RecordDetails(usage=_usage(totals_in(record)))


def _outcome(call: str, observation: Fields) -> RecordDetails:
    if pick(observation, "is_error", "error"):
        return RecordDetails(failed_calls=[call])
    if not observation.get("exit_code"):
        return RecordDetails(succeeded_calls=[call])
    has_written = edits.wrote_before_failing(plain_text(pick(observation, "content", "output")))
    return RecordDetails(succeeded_calls=[call] if has_written else [], failed_calls=[call])


def _usage(summary: Fields) -> TokenUsage | None:
    names = ("prompt", "completion", "cache_read", "cache_write")
    return running_total(string(summary.get("model")), (summary.get(f"{name}_tokens") for name in names))


def _edits(call: str, tool: object, action: Fields) -> list[Edit]:
    path = pick(action, "path", "file_path")
    match tool:
        case "file_editor" | "str_replace_editor" if action.get("command") == "create":
            return edits.whole_file(call, path, action.get("file_text"))
        case "file_editor" | "str_replace_editor":
            return edits.replacement(call, path, action.get("old_str"), action.get("new_str"))
        case "edit":
            return edits.replacement(call, path, action.get("old_string"), action.get("new_string"))
        case "write_file":
            return edits.whole_file(call, path, action.get("content"))
        case "apply_patch":
            return edits.patch(call, action.get("patch"))
        case "terminal" | "execute_bash":
            return edits.shell(call, action.get("command"))
    return []
