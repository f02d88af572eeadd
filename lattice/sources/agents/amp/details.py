"""Reads Amp's edits, token usage and branch."""

from lattice.sources import edits
from lattice.sources.agents.amp.records import first_tree, output_of
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.events.rendering import plain_text
from lattice.sources.values import Fields, decode, dig, fields, objects, pick, require_fields, string
from objects_format.framing import Record


def details(record: Record) -> RecordDetails:
    """Returns the details of one message, or of the thread's `env`."""
    message = require_fields(decode(record.data))
    blocks = objects(message.get("content"))
    runs = {call: fields(block.get("run")) for block in blocks if (call := string(block.get("toolUseID")))}
    ref = string(dig(first_tree(message), "repository", "ref"))
    return RecordDetails(
        git_branch=ref and ref.removeprefix("refs/heads/"),
        usage=_usage(fields(message.get("usage"))),
        edits=[edit for block in blocks for edit in _edits(block)],
        succeeded_calls=[call for call, run in runs.items() if _made_its_edits(run)],
        failed_calls=[call for call, run in runs.items() if run.get("status") == "error" or _exit_code(run)],
    )


def _exit_code(run: Fields) -> object:
    return dig(run, "result", "exitCode")


def _made_its_edits(run: Fields) -> bool:
    if run.get("status") != "done":
        return False
    return not _exit_code(run) or edits.wrote_before_failing(plain_text(output_of(run)))


def _usage(usage: Fields) -> TokenUsage | None:
    if not usage:
        return None
    time, output = string(usage.get("timestamp")), token_count(usage.get("outputTokens"))
    return TokenUsage(
        reply=time and f"{time} {output}",  # A reply has no id, but a fork keeps its time.
        model=string(usage.get("model")),
        input=token_count(usage.get("inputTokens")),
        output=output,
        cache_read=token_count(usage.get("cacheReadInputTokens")),
        cache_write=token_count(usage.get("cacheCreationInputTokens")),
    )


def _edits(block: Fields) -> list[Edit]:
    call, arguments = block.get("id"), fields(block.get("input"))
    path = arguments.get("path")
    match block.get("name"):
        case "edit_file":
            return edits.replacement(call, path, arguments.get("old_str"), arguments.get("new_str"))
        case "create_file":
            return edits.whole_file(call, path, arguments.get("content"))
        case "apply_patch":
            return edits.patch(call, pick(arguments, "patchText", "patch", "input"))
        case "Bash" | "shell_command":
            return edits.shell(call, pick(arguments, "cmd", "command"), pick(arguments, "cwd", "workdir"))
    return []
