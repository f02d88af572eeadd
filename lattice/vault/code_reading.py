"""Telling source code and diffs that a model asked to read from the logs of what it ran.

A receipt serves for a log, where few lines matter. Code is asked for in order to be read whole.
"""

import os
import re
from typing import Any

from lattice.text import shell
from lattice.text.passages import readable

_CLAUDE_CHARACTERS = 30_000
# Pi shows 50 KiB, and adds a note. Other hosts are given as much.
_OTHER_CHARACTERS = 52 * 1024
_LONGEST_CHARACTER_BYTES = 4

_READERS = {
    "ack", "ag", "awk", "bat", "batcat", "cat", "colordiff", "diff", "egrep", "fgrep", "get-content", "grep",
    "head", "less", "more", "nl", "pr", "rg", "sed", "tac", "tail",
}  # fmt: skip
_VERSION_CONTROL = {"git", "hg", "jj", "sl", "svn"}
_READING_VERBS = {
    "annotate", "blame", "cat", "cat-file", "diff", "diff-tree", "format-patch", "grep", "range-diff", "show",
}  # fmt: skip
_PATCH_OPTION = r"-p|-u|--patch|-U\d+|-L.*"
# Programs that an agent runs around a read, to find files or to label them. None of them builds anything.
_HELPERS = shell.FILTERS | _VERSION_CONTROL | {
    "[", "[[", "basename", "cd", "echo", "export", "fd", "find", "for", "ls", "popd", "printf", "pushd",
    "pwd", "read", "set", "test", "tree", "true", "xargs",
}  # fmt: skip

_LOG_FILE = (
    r"(?i).*\.(?:log|out|output|err|stdout|stderr|jsonl|ndjson|csv|tsv)(?:\.\d+)?"
    r"|(?!(?:.*/)?(?:CMakeLists|README|requirements)).*\.txt"
    r"|.*/(?:log|output|stdout|stderr)|(?:.*/)?(?:logs|var/log)/[^.]*|/tmp/[^.]*"
)
_NO_EXTENSION = r"(?:.*/)?(?!readme|license|\w*file$)[a-z][\w-]*"
_DIFF_START = r"(?m)^(?:diff --git |@@ -\d+(?:,\d+)? \+\d+)"
# Indented, a diff's line, a comment, a heading or list item, or ending as statements end.
_CODE_LINE = r"(?:\S+?[:-]\d+[:-]|\s*\d+\t)?(?:\t|  |[-+#*|]|//|(?:def|class|func|import) )|.*[{}();,:]$"
_LOG_LINE = (
    r"\W*(?:\d{4}-\d\d-\d\d[T ]\d|\d\d:\d\d:\d\d|(?:RUN|PASS|FAIL|ok|INFO|WARN|DEBUG|ERROR|Compiling|at)\b)"
)
_LEAST_SHARE_OF_CODE = 0.6


def is_code_to_read(data: bytes, arguments: Any, agent: str | None) -> bool:
    """Returns whether a shell call asked for source or a diff, and the host would show all of it."""
    if not arguments:
        return False
    limit = shown_characters(agent)
    if len(data) > limit * _LONGEST_CHARACTER_BYTES or len(text := readable(data)) > limit:
        return False
    pipelines = shell.pipelines(shell.script_in(arguments))
    if not pipelines:
        return False
    commands = [_unwrapped(command) for pipeline in pipelines for command in pipeline]
    if not any(map(_reads, pipelines)):
        # An alias or a script can print a diff too.
        return bool(re.match(_DIFF_START, text))
    runs_more = not all(command.program in _HELPERS or _is_reader(command) for command in commands)
    names_log = any(map(_may_read_a_log, commands))
    return _looks_like_code(text) if runs_more or names_log else True


def shown_characters(agent: str | None) -> int:
    """Returns how much of a command's output a host shows.

    The host cuts what is longer, so there a receipt serves better.
    """
    if agent != "claude":
        return _OTHER_CHARACTERS
    chosen = os.environ.get("BASH_MAX_OUTPUT_LENGTH", "")
    return int(chosen) if chosen.isdecimal() else _CLAUDE_CHARACTERS


def _reads(pipeline: shell.Pipeline) -> bool:
    """Returns whether a pipeline prints files.

    `ls | xargs cat` does, but in `make | tail` the reader reads no file.
    """
    first, *rest = pipeline
    return _is_reader(_unwrapped(first)) or any(
        command.program == "xargs" and _is_reader(_unwrapped(command)) for command in rest
    )


def _is_reader(command: shell.Command) -> bool:
    """Returns whether the command prints files or diffs."""
    words = command.arguments
    if command.program in _VERSION_CONTROL:
        has_patches = "log" in words and any(re.fullmatch(_PATCH_OPTION, word) for word in words)
        return has_patches or not _READING_VERBS.isdisjoint(words)
    if command.program in ("gh", "glab"):
        return "diff" in words or ("api" in words and any("/contents/" in word for word in words))
    return command.program.lower() in _READERS


def _unwrapped(command: shell.Command) -> shell.Command:
    """Returns the command that `xargs`, `find -exec` or `lattice run` runs, or else the command itself."""
    words = command.arguments
    inner: list[str] = []
    if command.program == "xargs":
        inner = [word for word in words if not word.startswith("-") and word != "{}"]
    elif command.program == "find" and "-exec" in words:
        inner = words[words.index("-exec") + 1 :]
    elif command.program == "lattice" and "--" in words:
        inner = words[words.index("--") + 1 :]
    return shell.as_command(inner) or command


def _may_read_a_log(command: shell.Command) -> bool:
    """Returns whether an argument looks like the name of a log file."""
    if command.program in _VERSION_CONTROL | {"cd", "echo", "ls"}:
        return False
    pattern = f"{_LOG_FILE}|{_NO_EXTENSION}" if command.program in ("cat", "head", "tail") else _LOG_FILE
    return any(re.fullmatch(pattern, word) for word in command.arguments)


def _looks_like_code(text: str) -> bool:
    lines = [line.rstrip() for line in text.splitlines() if line.strip()]
    code = sum(1 for line in lines if re.match(_CODE_LINE, line) and not re.match(_LOG_LINE, line))
    return code >= len(lines) * _LEAST_SHARE_OF_CODE
