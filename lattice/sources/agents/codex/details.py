"""Reads Codex's edits, token usage and folders."""

import re
from typing import Any

from lattice.sources import edits
from lattice.sources.agents.codex.records import cwd_in
from lattice.sources.details import Edit, RecordDetails, TokenUsage, token_count
from lattice.sources.events.rendering import plain_text
from lattice.sources.values import (
    Fields,
    decode,
    decode_or_none,
    dig,
    embedded,
    fields,
    normalized,
    pick,
    require_fields,
    string,
)
from objects_format.framing import Record

_SHELLS = {"shell", "shell_command", "exec_command", "container.exec", "local_shell_call"}
_EXIT_CODE = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d{1,10})$")
_NOT_RUN = re.compile(
    r"(?i)apply_patch|\w+ failed|failed |invalid patch|(?:exec command|patch) rejected|aborted|"
    r"execution error|unsupported |approval policy|Script failed"
)
_JS_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|(?:String\.raw)?`(?:[^`\\]|\\.)*+`)"""
_JS_TOKEN = re.compile(
    rf"""(?P<comment>//[^\n]*)|(?P<call>\btools\.)|(?:["']?\b(?P<key>cmd|command|workdir)["']?\s*[:=]\s*)?"""
    rf"(?P<text>{_JS_STRING})",
    re.DOTALL,
)


def details(record: Record) -> RecordDetails:
    """Returns the details of one line."""
    entry = require_fields(decode(record.data))
    item = fields(entry.get("payload")) or entry
    kind = normalized(item.get("type"))
    if kind.endswith("_call"):
        return RecordDetails(edits=_edits(item))
    if kind.endswith("_output"):
        return _outcome(item)
    if kind == "token_count":
        return RecordDetails(usage=_usage(fields(item.get("info"))))
    if kind == "message" and item.get("role") == "user":
        return RecordDetails(cwd=cwd_in(item))
    if kind:
        return RecordDetails()
    # Only a header or a turn's settings has no type of its own.
    return RecordDetails(
        cwd=string(item.get("cwd")),
        git_branch=string(dig(item, "git", "branch")),
        model=string(item.get("model")),
        forked_from=string(item.get("forked_from_id")),
    )


def _usage(info: Fields) -> TokenUsage | None:
    """Returns a reply's usage. It is named after the running total, which repeats and forks leave alone."""
    last, total = fields(info.get("last_token_usage")), fields(info.get("total_token_usage"))
    if not last:
        return None
    cache_read = token_count(last.get("cached_input_tokens"))
    cache_write = token_count(last.get("cache_write_input_tokens"))
    totals = (token_count(total.get(key)) for key in ("input_tokens", "cached_input_tokens", "output_tokens"))
    return TokenUsage(
        reply="total-" + "-".join(map(str, totals)),
        is_reply_local=True,
        input=max(0, token_count(last.get("input_tokens")) - cache_read - cache_write),
        output=token_count(last.get("output_tokens")),
        cache_read=cache_read,
        cache_write=cache_write,
    )


def _edits(item: Fields) -> list[Edit]:
    call, name = item.get("call_id"), normalized(item.get("name") or item.get("type"))
    given = embedded(pick(item, "arguments", "input", "action"))
    arguments = fields(given)
    if name == "apply_patch":
        return edits.patch(call, pick(arguments, "input", "patch") or given)
    if name in _SHELLS:
        folder = pick(arguments, "workdir", "working_directory")
        return edits.shell(call, pick(arguments, "cmd", "command"), folder)
    return _script_edits(call, given) if name == "exec" and isinstance(given, str) else []


def _script_edits(call: Any, script: str) -> list[Edit]:
    """Returns the edits in the string literals of a JavaScript program that calls Codex's tools."""
    found: list[Edit] = []
    tool_calls: list[Fields] = [{}]
    for token in _JS_TOKEN.finditer(script):
        if token["call"]:
            tool_calls.append({})
        elif token["key"]:
            tool_calls[-1][token["key"]] = _js_string(token["text"])
        elif token["text"] and "*** Begin Patch" in token["text"][:40]:
            found += edits.patch(call, _js_string(token["text"]))
    for arguments in tool_calls:
        found += edits.shell(call, pick(arguments, "cmd", "command"), arguments.get("workdir"))
    return found


def _js_string(literal: str) -> str:
    if literal.startswith("String.raw"):
        return literal.removeprefix("String.raw")[1:-1]
    return re.sub(r"(?s)(?:\\u[0-9a-fA-F]{4})+|\\.", _unescape, literal[1:-1])


def _unescape(escape: re.Match[str]) -> str:
    """Reads the escapes that JSON has as JSON does. In any other, the character stands for itself."""
    return string(decode_or_none(f'"{escape[0]}"'.encode())) or escape[0][1:]


def _outcome(item: Fields) -> RecordDetails:
    call = string(item.get("call_id"))
    if not call:
        return RecordDetails()
    wrapped = fields(embedded(item.get("output")))
    output = plain_text(wrapped.get("output", item.get("output")))
    exit_code = dig(wrapped, "metadata", "exit_code")
    if exit_code is None and (status := _EXIT_CODE.search(output.partition("\nOutput:")[0])):
        exit_code = int(status[1])
    if exit_code is None and _NOT_RUN.match(output):
        # A script stops at its first error, and may have applied a patch before that.
        patched = "Success. Updated the following files" in output
        return RecordDetails(failed_calls=[call], succeeded_calls=[call] if patched else [])
    if not exit_code:
        return RecordDetails(succeeded_calls=[call])
    wrote = edits.wrote_before_failing(output.rpartition("\nOutput:")[2])
    return RecordDetails(failed_calls=[call], succeeded_calls=[call] if wrote else [])
