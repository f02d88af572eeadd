"""Reads the edits and token usage of Cline, and of its forks Roo Code and Kilo Code."""

import re
from typing import Any

from lattice.sources import edits
from lattice.sources.agents.cline.prompts import Part, parts_of
from lattice.sources.agents.cline.records import index_of
from lattice.sources.agents.cline.replies import reply_blocks, xml_arguments
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.values import (
    Fields,
    array,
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

# Roo puts line numbers and a rule of dashes before the text to search for.
_CHANGE = re.compile(
    r"(?ms)^[<-]{3,} SEARCH>?[ \t]*\n(?::\w+_line: ?\d+\n)*(?:-{7}\n)?"
    r"(.*?)^={3,}[ \t]*\n(.*?)^[>+]{3,} REPLACE"
)
# The extensions mark no result as an error, and say so only in words.
_FAILURE = re.compile(
    r"The tool execution failed|The user denied|Error\b|Unable to apply|Failed to|Access to .* is blocked"
    r"|Skipping tool|Tool \[\w+\] was not executed|Task was interrupted|Changes were rejected"
    r"|No changes needed"
    r'|No (?:sufficiently similar )?match|File does not exist|<error_details>|\{"status": ?"(?:denied|error)"'
)


def details(record: Record) -> RecordDetails:
    """Returns the details of one message, of one entry of the display log, or of a task's totals."""
    message = require_fields(decode(record.data))
    if message.get("role") == "user":
        results = {part.call: part for part in parts_of(message, index_of(record)) if part.call}
        return RecordDetails(
            succeeded_calls=[call for call, part in results.items() if _made_its_edits(part)],
            failed_calls=[call for call, part in results.items() if _has_failed(part)],
        )
    if "role" not in message:
        is_request = message.get("say") == "api_req_started"
        counts = fields(embedded(message.get("text"))) if is_request else message
        return RecordDetails(usage=_task_usage(counts, is_running_total=not is_request))
    return RecordDetails(
        model=string(pick(fields(message.get("modelInfo")), "id", "modelId") or message.get("model")),
        usage=_reply_usage(message),
        edits=[edit for block in reply_blocks(message, index_of(record)) for edit in _edits(block)],
    )


def _has_failed(result: Part) -> bool:
    return result.is_error or bool(_FAILURE.match(result.text))


def _made_its_edits(result: Part) -> bool:
    if not _has_failed(result):
        return True
    return "Command exited with code" in result.text and edits.wrote_before_failing(result.text)


def _task_usage(counts: Fields, *, is_running_total: bool) -> TokenUsage | None:
    if "tokensIn" not in counts:
        return None
    return TokenUsage(
        input=token_count(counts.get("tokensIn")),
        output=token_count(counts.get("tokensOut")),
        cache_read=token_count(counts.get("cacheReads")),
        cache_write=token_count(counts.get("cacheWrites")),
        is_running_total=is_running_total,
    )


def _reply_usage(message: Fields) -> TokenUsage | None:
    """Returns a reply's counts, as the CLI or the extension spells them. Both count the cache as input."""
    metrics = fields(message.get("metrics"))
    if not metrics:
        return None
    prompt = token_count(metrics.get("inputTokens") or dig(metrics, "tokens", "prompt"))
    read = token_count(metrics.get("cacheReadTokens") or dig(metrics, "tokens", "cached"))
    written = token_count(metrics.get("cacheWriteTokens"))
    return TokenUsage(
        reply=string(message.get("id")) and f"{message.get('id')} {message.get('ts')}",
        input=prompt - read - written if prompt >= read + written else prompt,
        output=token_count(metrics.get("outputTokens") or dig(metrics, "tokens", "completion")),
        cache_read=read,
        cache_write=written,
    )


def _edits(block: Fields) -> list[Edit]:
    call, arguments = block.get("id"), fields(block.get("input"))
    path = pick(arguments, "path", "file_path", "absolutePath")
    match block.get("name"):
        case "write_to_file" | "insert_content" | "new_rule":
            return edits.whole_file(call, path, arguments.get("content"))
        case "replace_in_file" | "apply_diff":
            # Roo can change several files in one call.
            listed = re.findall(r"(?s)<file>(.*?)</file>", string(arguments.get("args")) or "")
            files = [(xml_arguments(body).get("path"), body) for body in listed]
            changes = files or [(path, arguments.get("diff"))]
            return [edit for name, diff in changes for edit in edits.replacements(call, name, _pairs(diff))]
        case "editor" | "edit" | "edit_file" | "search_replace" | "search_and_replace":
            pairs = [
                (
                    pick(one, "old_text", "old_string", "search"),
                    pick(one, "new_text", "new_string", "replace"),
                )
                for one in (*objects(embedded(arguments.get("operations"))), arguments)
            ]
            return edits.replacements(call, path, pairs)
        case "apply_patch":
            return edits.patch(call, pick(arguments, "input", "patch") or block.get("input"))
        case "execute_command" | "run_commands":
            commands = array(arguments.get("commands")) or [pick(arguments, "command", "commands")]
            return [edit for command in commands for edit in edits.shell(call, command, arguments.get("cwd"))]
    return []


def _pairs(diff: Any) -> list[tuple[str, str]]:
    text = (string(diff) or "").replace("\r\n", "\n").replace("<![CDATA[", "\n")
    return _CHANGE.findall(text)
