"""Builds `Edit`s from the ways in which agents change files: replacements, patches and shell commands.

The functions take values straight from a log, and return no edit for any that has the wrong type.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import Any

from msgspec.structs import replace

from lattice.sources.details import Edit
from lattice.sources.edits.shell_writes import shell_writes

_PATCH_START = "*** Begin Patch"
_PATCH_HEADER = re.compile(r"\*\*\* (Add File|Update File|Delete File|Move to): *(.+)")
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")
_WRITE_FAILURE = re.compile(
    r"(?im)^[^\n]{0,40}(?:sh|\(eval\)|cat|tee|cd):[^\n]{0,300}"
    r"(?:no such file|denied|not permitted|read-only|is a directory|syntax error|parse error)"
    r"|apply_patch|invalid patch|failed to find"
    r'|File "<(?:stdin|string)>"|^g?sed: '
)


def replacement(call: Any, path: Any, old: Any, new: Any) -> list[Edit]:
    """Returns the edit that puts the text `new` in place of `old`."""
    return replacements(call, path, [(old, new)])


def replacements(call: Any, path: Any, pairs: Iterable[tuple[Any, Any]]) -> list[Edit]:
    """Returns one edit for several pairs of old and new text in the same file."""
    diff: list[str] = []
    for old, new in pairs:
        if isinstance(new, str):
            diff += ["@@", *_line_diff(_lines(old) if isinstance(old, str) else [], _lines(new))]
    return from_diff(call, path, diff[1:]) if diff else []


def whole_file(call: Any, path: Any, content: Any) -> list[Edit]:
    """Returns the edit that writes a file whose earlier text, if it had any, is unknown."""
    return [replace(edit, is_whole_file=True) for edit in replacement(call, path, "", content)]


def unified_diff(call: Any, path: Any, text: Any) -> list[Edit]:
    """Returns the edit in a unified diff of one file."""
    if not isinstance(text, str):
        return []
    _, _, hunks = f"\n{text}".partition("\n@@")
    return from_diff(call, path, _lines(hunks)[1:]) if hunks else []


def from_diff(call: Any, path: Any, diff: Iterable[Any]) -> list[Edit]:
    """Returns the edit whose lines are already marked with "+", "-", a space or "@@"."""
    if not (call and path and isinstance(call, str) and isinstance(path, str)):
        return []
    marked = [line for line in diff if isinstance(line, str) and line.startswith(("+", "-", " ", "@@"))]
    # Patches often remove a line and add it again, which makes no one its author.
    removed = {line[1:] for line in marked if line.startswith("-")}
    added = [line[1:] for line in marked if line.startswith("+") and line[1:] not in removed]
    return [Edit(call=call, path=path, lines=added, diff=marked)]


def patch(call: Any, text: Any, cwd: Any = None) -> list[Edit]:
    """Returns an edit for each file in the `*** Begin Patch` format of `apply_patch`."""
    if not isinstance(text, str) or _PATCH_START not in text:
        return []
    paths: list[str] = []
    diffs: list[list[str]] = []
    for line in _lines(text.partition(_PATCH_START)[2].partition("\n*** End Patch")[0]):
        header = _PATCH_HEADER.match(line)
        if header and header[1] != "Move to":
            paths.append(header[2].strip())
            diffs.append([])
        elif header and paths:
            paths[-1] = header[2].strip()
        elif diffs and (diffs[-1] or line != "@@"):
            diffs[-1].append(line or " ")
    files = zip(paths, diffs, strict=True)
    return [edit for path, diff in files for edit in from_diff(call, join_path(cwd, path), diff)]


def shell(call: Any, command: Any, cwd: Any = None) -> list[Edit]:
    """Returns the edits that a command spells out. It is a script, or words such as `bash -lc SCRIPT`."""
    if isinstance(command, list) and command:
        if command[0] in ("apply_patch", "applypatch"):
            return patch(call, command[-1], cwd)
        command = command[-1]
    if not isinstance(command, str):
        return []
    edits = []
    for write in shell_writes(command):
        folder = cwd
        for step in write.folders:
            folder = join_path(folder, step)
        if write.path is None:
            edits += patch(call, write.text, folder)
        elif isinstance(write.text, str):
            edits += whole_file(call, join_path(folder, write.path), write.text)
        else:
            edits += replacements(call, join_path(folder, write.path), write.text)
    return edits


def wrote_before_failing(output: str) -> bool:
    """Says whether a command that ran and failed still wrote its files, as when a test after them fails."""
    return not _WRITE_FAILURE.search(output)


def join_path(folder: Any, path: str) -> str:
    """Returns `path` as seen from `folder`, if there is one. Both may be another system's."""
    if not folder or not isinstance(folder, str) or _ABSOLUTE.match(path):
        return path
    return posixpath.normpath(f"{folder}/{path}".replace("\\", "/"))


def _lines(text: str) -> list[str]:
    """Splits as git does: `splitlines` would also cut at form feeds and Unicode's separators."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _line_diff(old: list[str], new: list[str]) -> Iterator[str]:
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change == "equal":
            yield from (f" {line}" for line in new[new_start:new_end])
        else:
            yield from (f"-{line}" for line in old[old_start:old_end])
            yield from (f"+{line}" for line in new[new_start:new_end])
