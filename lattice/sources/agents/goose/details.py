"""Reads Goose's edits and token usage."""

from lattice.sources import edits
from lattice.sources.agents.goose.records import TOTALS, output_of
from lattice.sources.containers.side_records import totals_in
from lattice.sources.details import Edit, RecordDetails, TokenUsage, running_total
from lattice.sources.values import Fields, decode, dig, fields, normalized, objects, require_fields, string
from objects_format.framing import Record


def details(record: Record) -> RecordDetails:
    """Returns the details of one message, or of a session's header or totals."""
    entry = require_fields(decode(record.data))
    blocks = objects(entry.get("content"))
    results = {
        call: fields(block.get("toolResult"))
        for block in blocks
        if block.get("type") == "toolResponse" and (call := string(block.get("id")))
    }
    return RecordDetails(
        usage=_usage(totals_in(record) or entry),
        edits=[edit for block in blocks for edit in _edits(block)],
        succeeded_calls=[call for call, result in results.items() if _made_its_edits(result)],
        failed_calls=[call for call, result in results.items() if _has_failed(result)],
    )


def _has_failed(result: Fields) -> bool:
    return result.get("status") == "error" or bool(dig(result, "value", "isError"))


def _made_its_edits(result: Fields) -> bool:
    if not _has_failed(result):
        return True
    output = output_of(result)
    return "Command exited with code" in output and edits.wrote_before_failing(output)


def _usage(totals: Fields) -> TokenUsage | None:
    return running_total(string(totals.get("model")), map(totals.get, TOTALS))


def _edits(block: Fields) -> list[Edit]:
    call, request = block.get("id"), fields(dig(block, "toolCall", "value"))
    arguments = fields(request.get("arguments"))
    path = arguments.get("path")
    match normalized(request.get("name")).removeprefix("developer__"):
        case "text_editor" if arguments.get("diff"):
            return edits.unified_diff(call, path, arguments.get("diff"))
        case "text_editor" if arguments.get("command") == "write":
            return edits.whole_file(call, path, arguments.get("file_text"))
        case "text_editor":
            return edits.replacement(call, path, arguments.get("old_str"), arguments.get("new_str"))
        case "edit":
            return edits.replacement(call, path, arguments.get("before"), arguments.get("after"))
        case "write":
            return edits.whole_file(call, path, arguments.get("content"))
        case "shell":
            return edits.shell(call, arguments.get("command"))
    return []
