"""Splits a shell script into its commands, closely enough to tell whose output it prints."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from msgspec import DecodeError, Struct, json

FILTERS = frozenset({
    "awk", "bat", "cat", "column", "cut", "egrep", "expand", "fold", "grep", "head", "jq", "less", "more",
    "nl", "rg", "sed", "sort", "tail", "tee", "tr", "uniq", "wc",
})  # fmt: skip
"""Programs that, after a pipe, pass on a part of what they are given."""

_SUBSTITUTION = r"\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`"
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = (
    r"(?P<blank>[ \t\r]+|\\\n|#[^\n]*)"
    r"|(?P<redirection>(?:\d|&)?(?:>>?|<+)(?:&[\d-])?)"
    r"|(?P<pipe>\|&?(?!\|)\s*)"
    r"|(?P<separator>&&|\|\||[;&\n()])"
    rf"""|(?P<word>(?:{_SUBSTITUTION}|{_QUOTED}|\\.|[^\s;&|<>()'"\\])+)"""
    r"|(?P<stray>.)"
)
_HERE_DOCUMENT = r"""(?ms)<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?^\s*\1$"""
_KEYWORDS = {"!", "{", "}", "do", "done", "elif", "else", "fi", "if", "then", "until", "while"}
# What stands before the program that does the work.
_PREFIX = r"\w+=.*|command|env|exec|nice|sudo|time|timeout|\d+[smh]?"
_SHELLS = ("sh", "bash", "dash", "zsh")
_POWERSHELLS = ("powershell", "pwsh")
_LONGEST_SCRIPT = 20_000

# In a log's text a call's arguments are lines of `key: value`. These are the keys of the hosts' shell tools.
_OTHER_KEYS = (
    r"(?:description|timeout\w*|workdir|cwd|directory|dir_path|working_dir|run_in_background|is_background"
    r"|dangerouslyDisableSandbox|yield_time_ms|max_output_tokens|justification|sandbox_permissions|shell"
    r"|login|tty|type|explanation|summary)"
)
_COMMAND_LINES = rf"(?s)(?:{_OTHER_KEYS}:[^\n]*\n)*(?:command|cmd): (.*?)(?:\n{_OTHER_KEYS}:[^\n]*)*"
_CALL_IN_CODE = r"""tools\.\w+\(\{\s*"?(?:cmd|command)"?:\s*("(?:[^"\\]|\\.)*")"""


class Command(Struct, frozen=True):
    """One command of a pipeline. `program` is a name without its folder."""

    program: str
    arguments: list[str]


Pipeline = list[Command]


def script_in(arguments: Any) -> str:
    """Returns the shell script in a tool call's arguments, or "" if there is none.

    The arguments may be a mapping, its JSON, its `key: value` lines, or the script itself.
    """
    if isinstance(arguments, Mapping):
        script = arguments.get("command") or arguments.get("cmd")
        if isinstance(script, list):
            return " ".join(map(str, script))
        return script if isinstance(script, str) else ""
    if not isinstance(arguments, str) or len(arguments) > _LONGEST_SCRIPT:
        return ""
    with suppress(DecodeError, ValueError, RecursionError):
        if arguments.startswith("{"):
            return script_in(json.decode(arguments))
        # Codex calls its tools from JavaScript.
        if arguments.count("tools.") == 1 and (call := re.search(_CALL_IN_CODE, arguments)):
            return str(json.decode(call[1]))
    lines = re.fullmatch(_COMMAND_LINES, arguments)
    return lines[1] if lines else arguments


def pipelines(script: str) -> list[Pipeline]:
    """Returns every pipeline of a script, also those in loops and in `sh -c`.

    A script that is too long or leaves a quote open has none.
    """
    if len(script) > _LONGEST_SCRIPT:
        return []
    found: list[Pipeline] = []
    for stages in _split(re.sub(_HERE_DOCUMENT, r"\2", script)):
        pipeline = [command for words in stages if (command := as_command(words))]
        if pipeline and (inner := _inner_script(pipeline[0])):
            found += [inside + pipeline[1:] for inside in pipelines(inner)]
        elif pipeline:
            found.append(pipeline)
    return found


def as_command(words: list[str]) -> Command | None:
    """Returns the command that these words run, skipping keywords, variables and wrappers such as `env`."""
    for position, word in enumerate(words):
        if word not in _KEYWORDS and not re.fullmatch(_PREFIX, word, re.DOTALL):
            return Command(re.split(r"[/\\]", word)[-1].removesuffix(".exe"), words[position + 1 :])
    return None


def _split(script: str) -> list[list[list[str]]]:
    """Splits a script into pipelines, each a list of commands, each a list of words.

    A file that is read with `<` counts as an argument.
    """
    found: list[list[list[str]]] = [[[]]]
    for kind, text in _tokens(script):
        if kind == "stray":
            return []
        if kind == "separator":
            found.append([[]])
        elif kind == "pipe":
            found[-1].append([])
        elif kind == "word":
            found[-1][-1].append(_unquoted(text))
    return found


def _tokens(script: str) -> Iterator[tuple[str | None, str]]:
    """Yields the kind and text of each token, leaving out blanks and the files that output is sent to."""
    is_target = False
    for token in re.finditer(_TOKEN, script, re.DOTALL):
        if token.lastgroup == "blank":
            continue
        if not (is_target and token.lastgroup == "word"):
            yield token.lastgroup, token[0]
        is_target = token.lastgroup == "redirection" and token[0].endswith(">")


def _unquoted(word: str) -> str:
    return re.sub(_QUOTED, lambda quoted: quoted[0][1:-1], word, flags=re.DOTALL)


def _inner_script(command: Command) -> str | None:
    """Returns the script that a command such as `sh -c SCRIPT` runs, or None for any other command."""
    if command.program in _POWERSHELLS:
        after_flag = re.search(r"(?is)(?:^| )-c(?:ommand)? (.*)", " ".join(command.arguments))
        return after_flag[1] if after_flag else None
    if command.program not in _SHELLS or not command.arguments:
        return None
    flag, *script = command.arguments
    return " ".join(script) if re.fullmatch(r"-[a-z]*c", flag) else None
