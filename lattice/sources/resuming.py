"""`ResumeRules`: where an agent looks for a log on this machine, and the command that continues it.

A store may have come from a remote, so a rule builds paths only from names that are `is_plain_name`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from lattice.sources.values import Fields
from objects_format.chunking import Chunk

_PLAIN_NAME = r"[A-Za-z0-9_](?:[A-Za-z0-9_.-]{0,198}[A-Za-z0-9_-])?"
_WINDOWS_DEVICE = r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?"


class StoredLog(Struct, frozen=True, kw_only=True):
    """One version of a conversation. `session` is a plain name; the rest is as the store has it."""

    session: str
    source: Sequence[str]
    """The names in the path that the log was read from, at least one, without `.gz` or `.zst`."""
    header: Fields
    """Its first line, or all of a log that is one document."""
    started: datetime
    is_jsonl: bool


SideFiles = Iterable[tuple[Path, bytes]]


class ResumeRules(Struct, frozen=True, kw_only=True):
    """What one agent needs to go on with a session. No rule writes anything."""

    folder: Callable[[Path], Path]
    """Returns the folder of the agent's logs, given the working directory. Nothing is written outside it."""
    log_path: Callable[[StoredLog, Path], Path]
    """Returns the copy of a log that the agent would open from a working directory, or else its place."""
    command: Callable[[StoredLog, Path, Path], list[str]]
    """Returns the command, given the working directory and the log's path."""
    subagent_path: Callable[[StoredLog, str, Path], Path | None] | None = None
    """Returns a subagent's place, given its session's id and log. By default that is `log_path`."""
    side_files: Callable[[Path, Iterable[Chunk]], SideFiles] = lambda path, sidecars: ()
    """Returns the files that go with the log at a path, given the chunks of its sidecars."""
    project_files: Callable[[Path, Path], SideFiles] = lambda cwd, path: ()
    """Returns the files that tie the log at a path to a working directory."""
    recorded_folder: Callable[[StoredLog], str | None] = lambda log: None
    """Finds the folder in which the session began, for a log that does not spell it out."""
    base: Callable[[StoredLog], str | None] = lambda log: None
    """Returns the id in the name of another log that holds the start of this one's history."""
    repoint: Callable[[bytes, Iterable[bytes]], bytes] = lambda header, base: header
    """Returns such a log's first line as it must be, given the lines of that other log."""
    needs_own_folder: bool = False
    """Whether the agent refuses a log that began in another folder."""
    takes_documents: bool = False
    """Whether the agent also reads a log that is one JSON document."""


def is_plain_name(name: str) -> bool:
    """Says whether a name can be nothing but one file's or one argument, on any system and in any shell."""
    return bool(re.fullmatch(_PLAIN_NAME, name)) and not re.fullmatch(_WINDOWS_DEVICE, name)


def utf16_units(text: str) -> list[int]:
    """Returns the numbers that JavaScript takes for a text's characters. An emoji is two."""
    data = text.encode("utf-16-be", "surrogatepass")
    return [int.from_bytes(data[start : start + 2]) for start in range(0, len(data), 2)]


def dashed(path: str) -> str:
    """Returns a path with a dash for each unit that is no ASCII letter or digit."""
    return re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, utf16_units(path))))


def subagent_name(log: StoredLog) -> str | None:
    """Returns `agent-ID.jsonl`, as Claude Code and Qwen Code name a subagent's log."""
    name = log.source[-1]
    if not re.fullmatch(r"agent-.*\.jsonl", name):
        name = f"agent-{log.header.get('agentId', '?')}.jsonl"
    return name if is_plain_name(name) else None


def description_file(log: Path, sidecars: Iterable[Chunk]) -> Iterator[tuple[Path, bytes]]:
    """Yields the `.meta.json` of such a subagent, which is its only sidecar."""
    if log.name.startswith("agent-") and (data := b"".join(chunk.data for chunk in sidecars)):
        yield log.with_suffix(".meta.json"), data
