"""Reads Copilot CLI's edits, token usage, branch and rewinds."""

import re
from typing import Any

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
        usage=_usage(data),
        edits=_edits(call, data.get("toolName"), data.get("arguments"))
        if kind == "tool.execution_start"
        else [],
        succeeded_calls=answered if wrote else [],
        failed_calls=answered if exited_badly or not data.get("success") else [],
    )


def _usage(data: Fields) -> TokenUsage | None:
    """Returns the totals that the CLI writes as it exits. No other event counts the input."""
    models = {name: fields(dig(each, "usage")) for name, each in fields(data.get("modelMetrics")).items()}
    if not models:
        return None

    def total(key: str) -> int:
        return sum(token_count(usage.get(key)) for usage in models.values())

    return TokenUsage(
        model=max(models, key=lambda name: token_count(models[name].get("inputTokens"))),
        input=max(0, total("inputTokens") - total("cacheReadTokens") - total("cacheWriteTokens")),
        output=total("outputTokens"),
        cache_read=total("cacheReadTokens"),
        cache_write=total("cacheWriteTokens"),
        is_running_total=True,
    )


def _edits(call: str | None, tool: Any, given: Any) -> list[Edit]:
    arguments = fields(embedded(given))
    path = arguments.get("path")
    match tool:
        case "create" | "edit" | "str_replace" | "insert" | "str_replace_editor":
            new = pick(arguments, "file_text") or arguments.get("new_str")
            return edits.replacement(call, path, arguments.get("old_str"), new)
        case "apply_patch":
            return edits.patch(call, pick(arguments, "input", "patch") or given)
        case "bash":
            return edits.shell(call, arguments.get("command"))
    return []
