"""Finds the text that a shell script writes to files, as far as the script spells it out. Nothing is run."""

import re
import shlex
from collections.abc import Iterator, Sequence

from msgspec import Struct

from lattice.sources.edits.python_writes import Replacements, python_writes
from lattice.sources.edits.substitutions import substitutions

SOME_FILES = "*"
"""The name of the files in which a command replaces text, if it finds them only as it runs."""

_TOKEN = re.compile(
    r"""
    (?P<comment>\#[^\n]*)
    | (?P<continuation>\\\n)
    | (?P<operator><<<|<<-?|[0-9&]?>[>|&]?|<|&&|\|\||[;&|()\n])
    | (?P<word>(?:'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|[^\s'"\\<>;&|()])++)
    """,
    re.VERBOSE | re.DOTALL,
)
_COMMAND_ENDS = {"&&", "||", ";", "&", "|", "(", ")", "\n"}
_TO_FILE = {">", ">>", ">|", "1>", "1>>", "&>"}
_LAUNCHERS = {"xargs", "find", "env", "uv", "poetry", "timeout"}
_PREFIXES = {"sudo", "command", "then", "else", "do", "{"}


class ShellWrite(Struct, frozen=True):
    """Text written to `path`, or with no path given to `apply_patch`, after a `cd` to each of `folders`.

    A command that changes a file in place gives replacements for `text`.
    """

    path: str | None
    text: str | Replacements
    folders: Sequence[str]


class _Command(Struct):
    """A simple command. `input` is its here-document, and `outputs` the files that it is redirected to."""

    words: list[str] = []
    outputs: list[str] = []
    input: str | None = None
    is_piped_on: bool = False
    has_expansions: bool = False


def shell_writes(script: str) -> Iterator[ShellWrite]:
    """Yields what `cat`, `tee`, `echo`, `apply_patch`, `sed`, `perl` and `python` are given to write."""
    if not any(sign in script for sign in ("<<", "echo", "apply_patch", "sed ", "perl ", "python")):
        return
    folders: list[str] = []
    piped: str | None = None
    for command in _commands(script):
        name, *arguments = command.words or [""]
        operands = [argument for argument in arguments if not argument.startswith("-")]
        text = piped if command.input is None else command.input
        paths = command.outputs
        yield from (ShellWrite(*change, folders) for change in _changes_in_place(command.words, text))
        if name in ("apply_patch", "applypatch"):
            yield ShellWrite(None, text or "".join(arguments), folders)
            text = None
        elif name == "tee":
            paths = operands + paths
        elif name == "echo" and operands == arguments and not command.has_expansions:
            text = " ".join(arguments)
        elif name != "cat" or operands:
            text = None  # What any other program prints is unknown.
        if name == "cd" and operands:
            folders = [*folders, operands[0]]
        if text is not None:
            yield from (ShellWrite(path, text, folders) for path in paths if _is_known_file(path))
        piped = text if command.is_piped_on else None


def _changes_in_place(words: list[str], stdin: str | None) -> Iterator[tuple[str, str | Replacements]]:
    """Yields the files that a program changes by itself, even if one such as `xargs` starts it."""
    programs = [word.rpartition("/")[2] for word in words]
    for place, program in enumerate(programs if programs and programs[0] in _LAUNCHERS else programs[:1]):
        arguments = words[place + 1 :]
        if re.fullmatch(r"python[\d.]*", program):
            script = arguments[1] if arguments[:1] == ["-c"] and arguments[1:] else stdin
            if script and arguments[:1] in ([], ["-"], ["-c"]):
                yield from python_writes(script)
        elif program in ("sed", "gsed", "perl"):
            pairs, files = substitutions(program, arguments)
            are_named = files and all(map(_is_known_file, files)) and not re.search(r"[*?{]", "".join(files))
            yield from ((file, pairs) for file in (files if are_named else [SOME_FILES]) if pairs)


def _is_known_file(path: str) -> bool:
    return bool(path) and not path.startswith("/dev/") and "$" not in path and "`" not in path


def _commands(script: str) -> list[_Command]:
    commands = [_Command()]
    # A here-document's text begins on the line after the one that announces it.
    announced: list[tuple[_Command, str, str]] = []
    redirection = ""
    position = 0
    while token := _TOKEN.search(script, position):
        position = token.end()
        command = commands[-1]
        if token["word"]:
            word = _unquoted(token["word"])
            command.has_expansions |= bool(re.search(r"[$`]", re.sub(r"'[^']*'", "", token["word"])))
            if redirection in ("<<", "<<-"):
                announced.append((command, redirection, token["word"]))
            elif redirection == "<<<":
                command.input = word
            elif redirection in _TO_FILE:
                command.outputs.append(word)
            elif not redirection and (command.words or word not in _PREFIXES):
                command.words.append(word)
            redirection = ""
        elif token["operator"] in _COMMAND_ENDS:
            command.is_piped_on = token["operator"] == "|"
            commands.append(_Command())
            while announced and token["operator"] == "\n":
                reader, operator, delimiter = announced.pop(0)
                reader.input, position = _here_document(script, position, operator, delimiter)
        elif token["operator"]:
            redirection = token["operator"]
    return commands


def _here_document(script: str, start: int, operator: str, delimiter: str) -> tuple[str, int]:
    """Returns the text of the here-document that begins at `start`, and the position after its end."""
    indent = r"\t*" if operator == "<<-" else ""
    end = re.compile(rf"(?m)^{indent}{re.escape(_unquoted(delimiter))}\r?$").search(script, start)
    text = script[start : end.start() if end else None]
    if indent:
        text = re.sub(r"(?m)^\t+", "", text)
    if _unquoted(delimiter) == delimiter:
        text = re.sub(r"\\([$`\\])", r"\1", text)
    return text, min(end.end() + 1, len(script)) if end else len(script)


def _unquoted(word: str) -> str:
    return "".join(shlex.split(word)) if any(mark in word for mark in "'\"\\") else word
