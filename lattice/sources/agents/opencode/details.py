"""Reads OpenCode's edits and token usage. A tool's part holds both its call and its result."""

from lattice.sources import edits
from lattice.sources.agents.opencode.notes import MODEL_HINT
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.events.rendering import plain_text
from lattice.sources.values import Fields, decode, dig, fields, objects, pick, require_fields, string
from objects_format.framing import Record


def details(record: Record) -> RecordDetails:
    """Returns the details of a whole message, or of one part."""
    entry = require_fields(decode(record.data))
    message = fields(entry.get("info")) or entry
    parts = objects(pick(entry, "parts", "content")) or [entry]
    tools = [
        (call, part) for part in parts if (call := string(pick(part, "callID", "id"))) and "state" in part
    ]
    hinted = (record.hint or "").partition(MODEL_HINT)[2]
    steps = [part for part in parts if part.get("type") == "step-finish"]
    return RecordDetails(
        cwd=string(dig(message, "path", "cwd")),
        model=string(message.get("modelID") or pick(fields(message.get("model")), "modelID", "id") or hinted),
        usage=_usage(string(message.get("id")), steps or [message]),
        edits=[edit for call, part in tools for edit in _edits(call, part)],
        succeeded_calls=[call for call, part in tools if _made_its_edits(fields(part.get("state")))],
        failed_calls=[call for call, part in tools if _has_failed(fields(part.get("state")))],
    )


def _has_failed(state: Fields) -> bool:
    return state.get("status") == "error" or bool(dig(state, "metadata", "exit"))


def _made_its_edits(state: Fields) -> bool:
    if state.get("status") != "completed":
        return False
    return not _has_failed(state) or edits.wrote_before_failing(plain_text(state.get("output")))


def _usage(reply: str | None, steps: list[Fields]) -> TokenUsage | None:
    """Adds up a reply's steps. Some versions count reasoning within the output, and some apart from it."""

    def count(*keys: str) -> int:
        return sum(token_count(dig(step, "tokens", *keys)) for step in steps)

    prompt, cache_read, cache_write = count("input"), count("cache", "read"), count("cache", "write")
    output = max(count("output"), count("total") - prompt - cache_read - cache_write)
    if not (prompt or output or cache_read):
        return None
    return TokenUsage(
        reply=reply, input=prompt, output=output, cache_read=cache_read, cache_write=cache_write
    )


def _edits(call: str, part: Fields) -> list[Edit]:
    state = fields(part.get("state"))
    arguments = fields(state.get("input"))
    path = pick(arguments, "filePath", "path")
    match pick(part, "tool", "name"):
        case "edit" | "multiedit":
            changes = [*objects(arguments.get("edits")), arguments]
            pairs = [(change.get("oldString"), change.get("newString")) for change in changes]
            return edits.replacements(call, path, pairs)
        case "write":
            shown = edits.unified_diff(call, path, dig(state, "metadata", "diff"))
            return shown or edits.whole_file(call, path, arguments.get("content"))
        case "apply_patch" | "patch":
            return edits.patch(call, arguments.get("patchText"))
        case "bash" | "shell":
            return edits.shell(call, arguments.get("command"), arguments.get("workdir"))
    return []
