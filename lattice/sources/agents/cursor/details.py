"""Reads Cursor's edits, token usage and model."""

from typing import Any

from lattice.sources import edits
from lattice.sources.agents.cursor.records import is_section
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
from objects_format.ids import content_id

_REPLACING = ("StrReplace", "Edit", "MultiEdit", "MultiStrReplace", "search_replace")
_WRITING = ("Write", "write", "edit_file", "edit_file_v2")


def details(record: Record) -> RecordDetails:
    """Returns the details of one bubble, or of one line of a transcript."""
    if is_section(record):
        return RecordDetails()
    entry = require_fields(decode(record.data))
    if "message" in entry:
        return _line_details(entry, record)
    tool = fields(entry.get("toolFormerData"))
    call = string(tool.get("toolCallId")) or string(entry.get("bubbleId")) or ""
    is_refused = tool.get("userDecision") == "rejected" or dig(embedded(tool.get("result")), "rejected")
    has_failed = "error" in (tool.get("status"), dig(tool, "additionalData", "status"))
    is_done = tool.get("status") == "completed" and not is_refused and not has_failed
    return RecordDetails(
        model=string(dig(entry, "modelInfo", "modelName")),
        usage=_usage(entry),
        edits=_bubble_edits(call, tool),
        succeeded_calls=[call] if is_done else [],
        failed_calls=[call] if has_failed and tool.get("name") else [],
    )


def _line_details(entry: Fields, record: Record) -> RecordDetails:
    """Returns a line's edits as made, since a transcript holds neither results nor the ids of calls."""
    line = content_id(record.data)
    made = [
        edit
        for number, block in enumerate(objects(dig(entry, "message", "content")))
        for edit in _edits(f"{line} {number}", block.get("name"), block.get("input"))
    ]
    return RecordDetails(edits=made, succeeded_calls=list(dict.fromkeys(edit.call for edit in made)))


def _usage(bubble: Fields) -> TokenUsage | None:
    prompt, output = (token_count(dig(bubble, "tokenCount", key)) for key in ("inputTokens", "outputTokens"))
    if not prompt and not output:
        return None
    return TokenUsage(reply=string(bubble.get("bubbleId")), input=prompt, output=output)


def _bubble_edits(call: str, tool: Fields) -> list[Edit]:
    """Returns a call's edits, from the diff that the editor showed if there is one."""
    given = embedded(tool.get("rawArgs"))
    arguments = {**fields(embedded(tool.get("params"))), **fields(given)}
    chunks = objects(dig(embedded(tool.get("result")), "diff", "chunks"))
    # Each line of a chunk has its mark, and then a space.
    marked = "\n@@ \n".join(string(chunk.get("diffString")) or "" for chunk in chunks).split("\n")
    lines = [line if line.startswith("@@") else line[:1] + line[2:] for line in marked]
    shown = edits.from_diff(call, _path(arguments), lines) if chunks else []
    return shown or _edits(call, tool.get("name"), string(given) or arguments)


def _path(arguments: Fields) -> Any:
    return pick(arguments, "path", "file_path", "target_file", "relativeWorkspacePath")


def _edits(call: str, tool: Any, given: Any) -> list[Edit]:
    arguments = fields(given)
    if tool in _REPLACING:
        changes = [*objects(arguments.get("edits")), arguments]
        pairs = [(change.get("old_string"), change.get("new_string")) for change in changes]
        return edits.replacements(call, _path(arguments), pairs)
    if tool in _WRITING:
        content = pick(arguments, "contents", "content", "code_edit", "streamingContent")
        return edits.patch(call, content) or edits.whole_file(call, _path(arguments), content)
    if tool in ("ApplyPatch", "apply_patch"):
        return edits.patch(call, pick(arguments, "patch", "input") or given)
    if tool in ("Shell", "run_terminal_cmd", "run_terminal_command_v2"):
        return edits.shell(call, arguments.get("command"), pick(arguments, "working_directory", "cwd"))
    return []
