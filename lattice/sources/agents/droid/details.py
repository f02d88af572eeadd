"""Reads Droid's edits and token usage."""

from lattice.sources import edits
from lattice.sources.containers.side_records import totals_in
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.events.rendering import plain_text
from lattice.sources.values import Fields, decode, dig, embedded, fields, objects, require_fields, string
from objects_format.framing import Record


def details(record: Record) -> RecordDetails:
    """Returns the details of one entry, or the session's totals."""
    entry = require_fields(decode(record.data))
    blocks = objects(dig(entry, "message", "content"))
    results = {call: block for block in blocks if (call := string(block.get("tool_use_id")))}
    return RecordDetails(
        cwd=string(entry.get("cwd")),
        model=string(dig(entry, "message", "modelId")),
        forked_from=string(entry.get("parent")),
        usage=_usage(totals_in(record)),
        edits=[edit for block in blocks if block.get("type") == "tool_use" for edit in _edits(block)],
        succeeded_calls=[call for call, result in results.items() if _made_its_edits(result)],
        failed_calls=[call for call, result in results.items() if _has_failed(result)],
    )


def _has_failed(result: Fields) -> bool:
    """Says whether a call failed. Older versions have no `is_error`, and say so only in the text."""
    if "is_error" in result:
        return bool(result.get("is_error"))
    output = plain_text(result.get("content"))
    return output.startswith("Error:") or dig(embedded(output), "success") is False


def _made_its_edits(result: Fields) -> bool:
    if not _has_failed(result):
        return True
    output = plain_text(result.get("content"))
    return "[Process exited with code" in output and edits.wrote_before_failing(output)


def _usage(usage: Fields) -> TokenUsage | None:
    if not usage:
        return None
    return TokenUsage(
        model=string(usage.get("model")),
        input=token_count(usage.get("inputTokens")),
        output=token_count(usage.get("outputTokens")),
        cache_read=token_count(usage.get("cacheReadTokens")),
        cache_write=token_count(usage.get("cacheCreationTokens")),
        is_running_total=True,
    )


def _edits(block: Fields) -> list[Edit]:
    call, arguments = block.get("id"), fields(block.get("input"))
    path = arguments.get("file_path")
    match block.get("name"):
        case "Edit" | "MultiEdit":
            changes = [*objects(arguments.get("changes")), arguments]
            pairs = [(change.get("old_str"), change.get("new_str")) for change in changes]
            return edits.replacements(call, path, pairs)
        case "Create":
            return edits.whole_file(call, path, arguments.get("content"))
        case "ApplyPatch":
            return edits.patch(call, arguments.get("input") or arguments.get("patch"))
        case "Execute":
            return edits.shell(call, arguments.get("command"))
    return []
