"""Reads the edits and token usage of Kimi Code and of its Python CLI."""

from typing import Any

from lattice.sources import edits
from lattice.sources.agents.kimi.python_cli import unwrapped
from lattice.sources.agents.kimi.records import folder_in
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.events.rendering import plain_text
from lattice.sources.values import (
    Fields,
    decode,
    dig,
    embedded,
    fields,
    objects,
    pick,
    require_fields,
    string,
)
from objects_format.framing import Record


def details(record: Record) -> RecordDetails:
    """Returns the details of one line."""
    entry = require_fields(decode(record.data))
    event = fields(entry.get("event"))
    message = unwrapped(fields(entry.get("message")))
    payload = fields(message.get("payload"))
    match event.get("type") or message.get("type") or entry.get("type") or entry.get("role"):
        case "tool.call":
            return RecordDetails(edits=_edits(event.get("toolCallId"), event.get("name"), event.get("args")))
        case "tool.result":
            result = fields(event.get("result"))
            return _outcome(event.get("toolCallId"), result.get("isError"), result.get("output"))
        case "usage.record":
            return RecordDetails(usage=_usage(entry))
        case "ToolCall":
            return RecordDetails(edits=_function_edits(payload))
        case "ToolResult":
            result = fields(payload.get("return_value"))
            texts = [result.get("output"), result.get("message")]
            return _outcome(payload.get("tool_call_id"), result.get("is_error"), texts)
        case "StatusUpdate":
            return RecordDetails(usage=_python_usage(payload))
        case "assistant":
            calls = objects(entry.get("tool_calls"))
            return RecordDetails(edits=[edit for call in calls for edit in _function_edits(call)])
        case "tool":
            output = plain_text(entry.get("content"))
            return _outcome(entry.get("tool_call_id"), output.startswith("<system>ERROR"), output)
    return RecordDetails(cwd=folder_in(entry), model=string(entry.get("modelAlias")))


def _outcome(call: Any, has_failed: object, output: Any) -> RecordDetails:
    calls = [call] if string(call) else []
    if not has_failed:
        return RecordDetails(succeeded_calls=calls)
    text = plain_text(output)
    has_written = "Command failed with exit code" in text and edits.wrote_before_failing(text)
    return RecordDetails(succeeded_calls=calls if has_written else [], failed_calls=calls)


def _usage(entry: Fields) -> TokenUsage:
    usage = fields(entry.get("usage"))
    output = token_count(usage.get("output"))
    return TokenUsage(
        reply=f"{entry.get('time')} {output}",  # A reply has no id here. A fork keeps the times.
        model=string(entry.get("model")),
        input=token_count(usage.get("inputOther")),
        output=output,
        cache_read=token_count(usage.get("inputCacheRead")),
        cache_write=token_count(usage.get("inputCacheCreation")),
    )


def _python_usage(status: Fields) -> TokenUsage | None:
    usage = fields(status.get("token_usage"))
    if not usage:
        return None
    return TokenUsage(
        reply=string(status.get("message_id")),
        input=token_count(usage.get("input_other")),
        output=token_count(usage.get("output")),
        cache_read=token_count(usage.get("input_cache_read")),
        cache_write=token_count(usage.get("input_cache_creation")),
    )


def _function_edits(call: Fields) -> list[Edit]:
    return _edits(call.get("id"), dig(call, "function", "name"), dig(call, "function", "arguments"))


def _edits(call: Any, tool: Any, given: Any) -> list[Edit]:
    arguments = fields(embedded(given))
    path = pick(arguments, "path", "file_path")
    match tool:
        case "Edit":
            return edits.replacement(call, path, arguments.get("old_string"), arguments.get("new_string"))
        case "StrReplaceFile":
            changes = objects(arguments.get("edit")) or [fields(arguments.get("edit"))]
            return edits.replacements(call, path, [(one.get("old"), one.get("new")) for one in changes])
        case "Write" | "WriteFile":
            return edits.whole_file(call, path, arguments.get("content"))
        case "Bash" | "Shell":
            return edits.shell(call, arguments.get("command"), arguments.get("cwd"))
    return []
