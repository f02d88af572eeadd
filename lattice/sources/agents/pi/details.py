"""Reads Pi's edits, token usage and folder."""

from lattice.sources import edits
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.events.rendering import plain_text
from lattice.sources.values import Fields, decode, embedded, fields, objects, require_fields, string
from objects_format.framing import Record


def details(record: Record) -> RecordDetails:
    """Returns the details of one entry."""
    entry = require_fields(decode(record.data))
    if entry.get("type") == "session":
        return RecordDetails(cwd=string(entry.get("cwd")))
    message = fields(entry.get("message"))
    calls = [block for block in objects(message.get("content")) if block.get("type") == "toolCall"]
    answered = string(message.get("toolCallId"))
    return RecordDetails(
        model=string(entry.get("modelId")),
        usage=_usage(entry, message),
        edits=[edit for call in calls for edit in _edits(call)],
        succeeded_calls=[answered] if answered and _made_its_edits(message) else [],
        failed_calls=[answered] if answered and message.get("isError") else [],
    )


def _usage(entry: Fields, message: Fields) -> TokenUsage | None:
    usage = fields(message.get("usage") or entry.get("usage"))
    if not usage:
        return None
    # An entry's id is short, and old entries have none. A fork keeps the times.
    reply = string(message.get("responseId")) or f"{entry.get('timestamp')} {message.get('timestamp')}"
    return TokenUsage(
        reply=reply if message.get("responseId") else f"{reply} {token_count(usage.get('output'))}",
        model=string(message.get("model")) or string(entry.get("model")),
        input=token_count(usage.get("input")),
        output=token_count(usage.get("output")),
        cache_read=token_count(usage.get("cacheRead")),
        cache_write=token_count(usage.get("cacheWrite")),
    )


def _edits(block: Fields) -> list[Edit]:
    call, arguments = block.get("id"), fields(block.get("arguments"))
    match block.get("name"):
        case "edit":
            changes = [*objects(embedded(arguments.get("edits"))), arguments]
            pairs = [(change.get("oldText"), change.get("newText")) for change in changes]
            return edits.replacements(call, arguments.get("path"), pairs)
        case "write":
            return edits.whole_file(call, arguments.get("path"), arguments.get("content"))
        case "bash":
            return edits.shell(call, arguments.get("command"))
    return []


def _made_its_edits(result: Fields) -> bool:
    if not result.get("isError"):
        return True
    output = plain_text(result.get("content"))
    return "Command exited with code" in output and edits.wrote_before_failing(output)
