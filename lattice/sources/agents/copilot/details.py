"""Reads Copilot CLI's edits, token usage and branch."""

import re

from lattice.sources import edits
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.values import Fields, decode, dig, embedded, fields, pick, require_fields, string
from objects_format.framing import Record

_EXIT_CODE = re.compile(r"exit code -?[1-9]\d*>\s*\Z")


def details(record: Record) -> RecordDetails:
    """Returns the details of one event."""
    entry = require_fields(decode(record.data))
    kind, data = entry.get("type"), fields(entry.get("data"))
    place = data if kind == "session.context_changed" else fields(data.get("context"))
    call = string(data.get("toolCallId"))
    answered = [call] if call and kind == "tool.execution_complete" else []
    output = string(dig(data, "result", "content")) or ""
    exited_badly = bool(_EXIT_CODE.search(output))
    wrote = data.get("success") and (not exited_badly or edits.wrote_before_failing(output))
    return RecordDetails(
        cwd=string(place.get("cwd")),
        git_branch=string(place.get("branch")),
        model=string(pick(data, "model", "chosenModel", "newModel", "selectedModel")),
        usage=_usage(kind, data),
        edits=_edits(call, data) if kind == "tool.execution_start" else [],
        succeeded_calls=answered if wrote else [],
        failed_calls=answered if exited_badly or not data.get("success") else [],
    )


def _usage(kind: object, data: Fields) -> TokenUsage | None:
    """Returns one request's counts or, for older versions, the totals that they write only as they exit."""
    if kind == "session.usage_record":
        counts = [fields(data.get("usage"))]
    elif kind == "session.shutdown" and "accountingSnapshot" not in data:
        models = fields(data.get("modelMetrics")).items()
        counts = [{**fields(dig(metrics, "usage")), "model": name} for name, metrics in models]
    else:
        return None

    def total(key: str) -> int:
        return sum(token_count(count.get(key)) for count in counts)

    busiest: Fields = max(counts, key=lambda count: token_count(count.get("inputTokens")), default={})
    usage = TokenUsage(
        reply=string(dig(busiest, "accounting", "usageId")),
        model=string(busiest.get("model")),
        input=max(0, total("inputTokens") - total("cacheReadTokens") - total("cacheWriteTokens")),
        output=total("outputTokens"),
        cache_read=total("cacheReadTokens"),
        cache_write=total("cacheWriteTokens"),
        is_running_total=kind == "session.shutdown",
    )
    return usage if busiest else None


def _edits(call: str | None, data: Fields) -> list[Edit]:
    given = data.get("arguments")
    arguments = fields(embedded(given))
    path = arguments.get("path")
    match data.get("toolName"):
        case "create" | "edit" | "str_replace" | "insert" | "str_replace_editor":
            text, old, new = map(arguments.get, ("file_text", "old_str", "new_str"))
            return edits.whole_file(call, path, text) or edits.replacement(call, path, old, new)
        case "apply_patch":
            return edits.patch(call, pick(arguments, "input", "patch") or given)
        case "bash":
            return edits.shell(call, arguments.get("command"))
    return []
