"""Recognises lattice's own replies when they come back in a log or a tool result.

They quote evidence that the store already holds, so they are never archived or ranked again. Taking
another program's output for one would lose it, so whatever is in doubt is not lattice's own.
"""

import re
from contextlib import suppress
from typing import Any

from msgspec import DecodeError, json

from lattice.text import shell
from objects_format.ids import OBSERVATION_ID

RECEIPT_TYPE = "lattice_receipt"

_MCP_TOOL = r"memory_(?:search|get|explain|status|sync|list|blame)"
_PI_TOOL = r"context_vault_(?:obs_search|obs_get|status)"
# Each host joins the names of the server and the tool in its own way.
_SERVER = r"(?:mcp\W*_*|@)?(?:context-)?lattice[\W_]+"

_READING_COMMANDS = {"search", "query", "show", "export", "diff", "why", "blame", "handoff", "ls"}
_OPTIONS_WITH_VALUES = {"-C", "--store"}
_SILENT_PROGRAMS = {"cd", "export", "set", "true"}
_LAUNCHER = r"(?:python[\d.]*(?: -P)? -m|(?:uv|pipx|poetry) run|uvx) lattice "

_REPLY_START = (
    rf'\{{\s*"type":\s*"{RECEIPT_TYPE}",\s*"id":\s*"obs_'
    r'|\{\s*"query":\s*".*?",\s*"abstained":'
    r'|\{\s*"id":\s*"\w+",\s*"type":\s*"\w+",\s*"untrusted":\s*true'
    r'|\{\s*"untrusted":\s*true,\s*"conversations":\s*\['
    r'|\{\s*"commit":[^,]*,\s*"path":.*,\s*"commits":\s*\[[^]]*\],\s*"lines":\s*\d+,\s*"conversations":'
)
_REPLY_MARKS = (RECEIPT_TYPE, '"abstained"', '"untrusted"', '"commits"')
_BRIEF_OPENINGS = ("# Handoff from session ", "# Quotes from ")
_BRIEF_LINE = r"$|> |## |(?:- )?\[[0-9a-f]{10}\] |Agent: |Quoted from its log: |\[…\] marks a cut"
# What a host puts around a command's output.
_HOST_LINES = (
    r"(?m)^(?:Exit code:? \d+|Wall time:? .*|Chunk ID: .*|Process exited with code \d+|Script completed"
    r"|Original token count: \d+|Total output lines: \d+|Output:|Shell cwd was reset to .*)$"
    r"|(?s:<system-reminder>.*?</system-reminder>)"
)
OPENING_CHARACTERS = 1600


def is_own_tool(tool: str | None) -> bool:
    """Whether the name alone shows a tool to be lattice's. Other products have a `memory_search` too."""
    if not tool or not ("memory_" in tool or "context_vault_" in tool):
        return False
    return bool(re.fullmatch(f"{_SERVER}{_MCP_TOOL}|{_PI_TOOL}", tool))


def is_own_command(arguments: Any) -> bool:
    """Whether all that a shell call can print comes from lattice commands that quote the store."""
    if "lattice" not in str(arguments):
        return False
    pipelines = shell.pipelines(shell.script_in(arguments))
    printing = [pipeline for pipeline in pipelines if pipeline[0].program not in _SILENT_PROGRAMS]
    return bool(printing) and all(map(_prints_stored_text, printing))


def quoting_pipelines(arguments: Any) -> list[bool]:
    """Says of each pipeline that prints in a shell call whether it begins with lattice quoting the store."""
    pipelines = shell.pipelines(shell.script_in(arguments)) if "lattice" in str(arguments) else []
    firsts = [first for first, *_ in pipelines if first.program not in {"echo", *_SILENT_PROGRAMS}]
    return [_lattice_command(first) in _READING_COMMANDS for first in firsts]


def _prints_stored_text(pipeline: shell.Pipeline) -> bool:
    first, *filters = pipeline
    return _lattice_command(first) in _READING_COMMANDS and all(map(_only_filters, filters))


def _only_filters(command: shell.Command) -> bool:
    """Says whether a command prints only its input, unlike `cat - notes.txt` or `grep word notes.txt`."""
    operands = [word for word in command.arguments if not word.startswith("-") and not word.isdigit()]
    most = 0 if command.program in ("cat", "head", "tail") else 1
    return command.program in shell.FILTERS and len(operands) <= most


def _lattice_command(command: shell.Command) -> str | None:
    """Returns the subcommand, if the command runs lattice."""
    words = [command.program, *command.arguments]
    if command.program != "lattice" and not re.match(_LAUNCHER, " ".join(words)):
        return None
    words = words[words.index("lattice") + 1 :] if "lattice" in words else []
    while words and words[0].startswith("-"):
        words = words[2:] if words[0] in _OPTIONS_WITH_VALUES else words[1:]
    return words[0] if words else None


def may_be_own_reply(opening: str) -> bool:
    """Tests the start of a text cheaply. Nearly all output that is not lattice's fails."""
    return any(mark in opening for mark in _REPLY_MARKS)


def is_own_reply(text: str) -> bool:
    """Whether text is nothing but receipts or replies of the memory tools, and a host's words around them."""
    if not may_be_own_reply(text[:OPENING_CHARACTERS]):
        return False
    body = re.sub(_HOST_LINES, "", text).strip()
    if not re.match(_REPLY_START, body):
        return False
    with suppress(DecodeError, ValueError, RecursionError):
        json.decode(body)
        return True
    # `search --batch` prints a reply a line, and a host may have cut a line short.
    return all(re.match(_REPLY_START, line) for line in body.split("\n") if line.strip())


def is_brief(text: str) -> bool:
    """Whether text is a brief from `handoff`, with no words of anyone else's before or after it."""
    if not text.startswith(_BRIEF_OPENINGS):
        return False
    heading, *lines = text.splitlines()
    has_id = re.search(r" [0-9a-f]{10}(?::|$)", heading)
    return bool(has_id) and all(re.match(_BRIEF_LINE, line) for line in lines)


def receipt_ids(text: str) -> list[str]:
    """Returns the ids of the observations that receipts in this text name."""
    return sorted(set(OBSERVATION_ID.findall(text))) if RECEIPT_TYPE in text else []
