"""Reads the edits and token usage in VS Code's chats."""

import re

from lattice.sources import edits
from lattice.sources.agents.vscode.records import changed_part
from lattice.sources.agents.vscode.requests import output_of, rounds
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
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

# A result has no status, only words for the model.
_EDITED = re.compile(r"(?i)successfully (?:edited|created)|created file")
_REFUSED = re.compile(
    r"(?i)ERROR\b|(?:string replacement|applying patch) failed|the user (?:chose to skip|cancel)"
)
_UNCHANGED_CODE = re.compile(r"(?m)^.*\.\.\. ?existing code ?\.\.\..*\n?")


def details(record: Record) -> RecordDetails:
    """Returns the details of one request or line. A call is recorded together with its result."""
    entry = require_fields(decode(record.data))
    if "type" in entry:
        return _transcript_details(entry)
    requests = objects(changed_part(entry).get("requests"))
    made: list[Edit] = []
    succeeded, failed = [], []
    for request in requests:
        for use in (use for step in rounds(request) for use in objects(step.get("toolCalls"))):
            call = string(use.get("id")) or ""
            output = output_of(dig(request, "result", "metadata", "toolCallResults", call))
            made += _edits(call, use.get("name"), use)
            if _REFUSED.match(output):
                failed.append(call)
            elif _EDITED.search(output) or (use.get("name") == "run_in_terminal" and _wrote(output)):
                succeeded.append(call)
    models = [model for request in requests if (model := string(request.get("modelId")))]
    return RecordDetails(
        model=models[-1].removeprefix("copilot/") if models else None,
        usage=_usage(requests),
        edits=made,
        succeeded_calls=succeeded,
        failed_calls=failed,
    )


def _wrote(output: str) -> bool:
    return bool(output) and edits.wrote_before_failing(output)


def _transcript_details(entry: Fields) -> RecordDetails:
    data = fields(entry.get("data"))
    call = string(data.get("toolCallId")) or ""
    return RecordDetails(
        edits=_edits(call, data.get("toolName"), data),
        succeeded_calls=[call] if call and data.get("success") is True else [],
        failed_calls=[call] if call and data.get("success") is False else [],
    )


def _usage(requests: list[Fields]) -> TokenUsage | None:
    """Adds up the requests' counts. The editor keeps only those of each request's last round."""
    results = [fields(request.get("result")) for request in requests]
    counts = [fields(result.get("usage") or result.get("metadata")) for result in results]
    prompt = sum(token_count(count.get("promptTokens")) for count in counts)
    output = sum(token_count(pick(count, "completionTokens", "outputTokens")) for count in counts)
    if not prompt and not output:
        return None
    return TokenUsage(reply=string(dig(results[0], "metadata", "responseId")), input=prompt, output=output)


def _edits(call: str, tool: object, use: Fields) -> list[Edit]:
    arguments = fields(embedded(use.get("arguments")))
    path = arguments.get("filePath")
    match tool:
        case "replace_string_in_file" | "multi_replace_string_in_file":
            return [
                edit
                for one in objects(arguments.get("replacements")) or [arguments]
                for edit in edits.replacement(
                    call, one.get("filePath"), one.get("oldString"), one.get("newString")
                )
            ]
        case "create_file":
            return edits.whole_file(call, path, arguments.get("content"))
        case "insert_edit_into_file":
            return edits.whole_file(call, path, _UNCHANGED_CODE.sub("", string(arguments.get("code")) or ""))
        case "apply_patch":
            return edits.patch(call, arguments.get("input"))
        case "run_in_terminal":
            return edits.shell(call, arguments.get("command"))
    return []
