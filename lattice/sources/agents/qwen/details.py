"""Reads Qwen Code's edits, token usage and branch."""

from lattice.sources import edits
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.values import Fields, decode, dig, fields, objects, require_fields, string
from objects_format.framing import Record


def details(record: Record) -> RecordDetails:
    """Returns the details of one entry."""
    entry = require_fields(decode(record.data))
    parts = objects(dig(entry, "message", "parts"))
    outcome = fields(entry.get("toolCallResult"))
    replies = [fields(part.get("functionResponse")) for part in parts]
    calls = [(string(reply.get("id") or outcome.get("callId")), reply) for reply in replies if reply]
    return RecordDetails(
        cwd=string(entry.get("cwd")),
        git_branch=string(entry.get("gitBranch")),
        model=string(entry.get("model")),
        forked_from=string(dig(entry, "forkedFrom", "sessionId")),
        usage=_usage(entry),
        edits=[edit for part in parts for edit in _edits(fields(part.get("functionCall")))],
        succeeded_calls=[call for call, reply in calls if call and not _has_failed(reply, outcome)],
        failed_calls=[call for call, reply in calls if call and _has_failed(reply, outcome)],
    )


def _has_failed(reply: Fields, outcome: Fields) -> bool:
    return outcome.get("status") in ("error", "cancelled") or bool(dig(reply, "response", "error"))


def _usage(entry: Fields) -> TokenUsage | None:
    usage = fields(entry.get("usageMetadata"))
    if not usage:
        return None
    prompt = token_count(usage.get("promptTokenCount"))
    cached = token_count(usage.get("cachedContentTokenCount"))
    # Some providers count thoughts among the candidates and some apart. The total has them once.
    beyond_prompt = token_count(usage.get("totalTokenCount")) - prompt
    return TokenUsage(
        reply=string(entry.get("uuid")),
        model=string(entry.get("model")),
        input=max(0, prompt - cached),
        output=max(beyond_prompt, token_count(usage.get("candidatesTokenCount"))),
        cache_read=cached,
    )


def _edits(function: Fields) -> list[Edit]:
    call, arguments = function.get("id"), fields(function.get("args"))
    path = arguments.get("file_path")
    match function.get("name"):
        case "edit" | "replace":
            return edits.replacement(call, path, arguments.get("old_string"), arguments.get("new_string"))
        case "write_file":
            return edits.whole_file(call, path, arguments.get("content"))
        case "run_shell_command":
            return edits.shell(call, arguments.get("command"), arguments.get("directory"))
    return []
