"""Reads Zed's edits, token usage and branch."""

from typing import Any

from lattice.sources import edits
from lattice.sources.agents.zed.records import Context, arguments_of, context_of, message_in, results_in
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.values import Fields, decode, dig, fields, objects, pick, string
from objects_format.framing import Record


def details(record: Record) -> RecordDetails:
    """Returns the details of one message, or of the thread's token usage."""
    entry, context = fields(decode(record.data)), context_of(record)
    if (record.pointer or "").endswith("_token_usage"):
        return RecordDetails(usage=_usage(entry, context))
    message = message_in(entry)
    results = {call: result for result in results_in(message) if (call := string(result.get("tool_use_id")))}
    uses = objects([item.get("ToolUse") for item in objects(message.get("content"))])
    return RecordDetails(
        git_branch=context.branch,
        model=context.model,
        edits=[
            edit
            for use in uses + objects(message.get("tool_uses"))
            for edit in _edits(use, fields(dig(results, string(use.get("id")) or "", "output")), context)
        ],
        succeeded_calls=[call for call, result in results.items() if not result.get("is_error")],
        failed_calls=[call for call, result in results.items() if result.get("is_error")],
    )


def _usage(usage: Fields, context: Context) -> TokenUsage | None:
    """Returns the thread's total. Some versions keep only each turn's last request, which are added up."""
    counts = objects(list(usage.values())) or [usage]

    def total(key: str) -> int:
        return sum(token_count(count.get(key)) for count in counts)

    totals = TokenUsage(
        model=context.model,
        input=total("input_tokens"),
        output=total("output_tokens"),
        cache_read=total("cache_read_input_tokens"),
        cache_write=total("cache_creation_input_tokens"),
        is_running_total=True,
    )
    return totals if usage else None


def _edits(use: Fields, output: Fields, context: Context) -> list[Edit]:
    """Returns a call's edits. The result says best what changed: older calls only describe the change."""
    call, arguments = use.get("id"), fields(arguments_of(use))
    if use.get("name") == "terminal":
        return edits.shell(call, arguments.get("command"), _placed(arguments.get("cd"), context))
    if use.get("name") not in ("edit_file", "streaming_edit_file", "write_file", "create_file"):
        return []
    path = _placed(arguments.get("path"), context)
    pairs = [(change.get("old_text"), change.get("new_text")) for change in objects(arguments.get("edits"))]
    return (
        edits.unified_diff(call, path, output.get("diff"))
        or edits.replacement(call, path, output.get("old_text"), output.get("new_text"))
        or edits.replacements(call, path, pairs)
        or edits.whole_file(call, path, pick(arguments, "content", "contents"))
    )


def _placed(path: Any, context: Context) -> str | None:
    """Returns a path in full. Zed's paths begin with the name of one of the project's folders."""
    if not isinstance(path, str):
        return None
    root, _, rest = path.replace("\\", "/").partition("/")
    for folder in context.folders:
        if root and folder.replace("\\", "/").rstrip("/").rpartition("/")[2] == root:
            return edits.join_path(folder, rest)
    return path
