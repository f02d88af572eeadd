"""Reads Continue's edits and token usage."""

import re

from lattice.sources import edits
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


def details(record: Record) -> RecordDetails:
    """Returns the details of one item, or of the session's total `usage`."""
    item = require_fields(decode(record.data))
    if "message" not in item:
        return RecordDetails(usage=_usage(item, is_running_total=True))
    listed = objects(item.get("toolCallStates")) or objects([item.get("toolCallState")])
    states = {call: state for state in listed if (call := string(state.get("toolCallId")))}
    return RecordDetails(
        usage=_usage(fields(dig(item, "message", "usage")), is_running_total=False),
        edits=[edit for call, state in states.items() for edit in _edits(call, state)],
        succeeded_calls=[call for call, state in states.items() if state.get("status") == "done"],
        failed_calls=[call for call, state in states.items() if state.get("status") == "errored"],
    )


def _usage(usage: Fields, *, is_running_total: bool) -> TokenUsage | None:
    if not usage:
        return None
    cache = fields(pick(usage, "prompt_tokens_details", "promptTokensDetails"))
    prompt = token_count(pick(usage, "prompt_tokens", "promptTokens"))
    read = token_count(pick(cache, "cached_tokens", "cachedTokens") or cache.get("cache_read_tokens"))
    written = token_count(pick(cache, "cache_write_tokens", "cacheWriteTokens"))
    return TokenUsage(
        model=string(usage.get("model")),
        # OpenAI counts cached tokens in the prompt's. Anthropic, which also counts writes, does not.
        input=prompt if written or read > prompt else prompt - read,
        output=token_count(pick(usage, "completion_tokens", "completionTokens")),
        cache_read=read,
        cache_write=written,
        is_running_total=is_running_total,
    )


def _edits(call: str, state: Fields) -> list[Edit]:
    function = fields(dig(state, "toolCall", "function"))
    arguments = fields(state.get("parsedArgs") or embedded(function.get("arguments")))
    path = pick(arguments, "file_path", "filepath")
    match re.sub("^builtin_", "", string(function.get("name")) or ""):
        case "Edit" | "MultiEdit" | "single_find_and_replace" | "multi_edit":
            changes = [*objects(arguments.get("edits")), arguments]
            pairs = [(change.get("old_string"), change.get("new_string")) for change in changes]
            return edits.replacements(call, path, pairs)
        case "Write" | "create_new_file" | "edit_existing_file":
            return edits.whole_file(call, path, pick(arguments, "content", "contents", "changes"))
        case "Bash" | "run_terminal_command":
            return edits.shell(call, arguments.get("command"))
    return []
