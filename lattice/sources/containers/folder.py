"""Reads the files that belong with a log: tool results, sidecars, and the parts of a file tree."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace

from lattice.sources import limits
from lattice.sources.agents import generic
from lattice.sources.agents.claude import TOOL_RESULT_FILE
from lattice.sources.model import Log, ReadProblem
from lattice.sources.sidecars import TOOL_RESULTS
from lattice.sources.text import reason_for
from lattice.sources.values import Fields, decode_or_none, fields, string, uuid_in
from objects_format.framing import BOM, Piece

Allowed = Callable[[Path], bool]


def open_regular(path: Path) -> BinaryIO:
    """Opens without blocking and then looks, since opening a FIFO would wait for its writer."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError("it is not a regular file")
    return os.fdopen(descriptor, "rb")


class Neighbours:
    """The files under one folder. No symlink below it is followed, and faults gather in `problems`."""

    def __init__(self, folder: Path, allowed: Allowed | None) -> None:
        self.folder = folder
        self.problems: list[ReadProblem] = []
        self._allowed = allowed

    def names(self, folder: str) -> list[str]:
        """The regular files in a subfolder, as paths that `read` takes."""
        try:
            if self._has_link(folder):
                return []
            with os.scandir(self.folder / folder) as entries:
                return sorted(f"{folder}/{e.name}" for e in entries if e.is_file(follow_symlinks=False))
        except OSError as error:
            self._report(folder, error)
            return []

    def read(self, name: str) -> bytes | None:
        path = self.folder / name
        try:
            if self._has_link(name) or (self._allowed and not self._allowed(path)):
                return None
            with open_regular(path) as file:
                if os.fstat(file.fileno()).st_size <= limits.RECORD_BYTES:
                    return file.read()
            self.problems.append(ReadProblem(limits.too_large(printable(name), limits.RECORD_BYTES)))
        except OSError as error:
            self._report(name, error)
        return None

    def _has_link(self, name: str) -> bool:
        parts = name.split("/")
        steps = (self.folder.joinpath(*parts[: depth + 1]) for depth in range(len(parts)))
        return any(stat.S_ISLNK(step.lstat().st_mode) for step in steps)

    def _report(self, name: str, error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            self.problems.append(ReadProblem(f"{printable(name)} {reason_for(error)}"))


def printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def header_of(data: bytes | None) -> Fields:
    return fields(decode_or_none(data.removeprefix(BOM.encode()))) if data else {}


def with_neighbours(log: Log, path: Path, neighbours: Neighbours) -> Log:
    """Adds what the log's agent keeps outside it."""
    if log.agent == "claude" and path.name.startswith("agent-"):
        return _with_sidecar(log, f"{path.stem}.meta.json", neighbours)
    if log.agent == "claude":
        return replace(log, sides=_tool_results(path.stem, neighbours))
    if log.agent == "kiro" and path.suffix == ".jsonl":
        sidecar = "session.json" if path.stem == "messages" else f"{path.stem}.json"
        return _with_sidecar(log, sidecar, neighbours)
    if log.agent == "cursor" and path.parent.name == "subagents":
        parent = uuid_in(path.parent.parent.name)
        return replace(log, parent=(parent,) if parent else None)
    if log.agent == "gemini" and path.parent.parent.name == "chats":
        return replace(log, parent=(printable(path.parent.name),))
    return log


def _tool_results(session: str, neighbours: Neighbours) -> Iterator[Piece]:
    for name in neighbours.names(f"{session}/{TOOL_RESULTS}"):
        if data := neighbours.read(name):
            yield Piece(data, hint=TOOL_RESULT_FILE, file=printable(name))


def _with_sidecar(log: Log, name: str, neighbours: Neighbours) -> Log:
    data = neighbours.read(name)
    if not data:
        return log
    header = header_of(data)
    heading = generic.heading(header)
    return replace(
        log,
        title=string(header.get("description")) or heading.title or log.title,
        cwd=log.cwd or heading.cwd,
        session=log.session or heading.session,
        sides=[Piece(data, file=printable(name), framing=True)],
    )


def owner_of(path: Path) -> Path | None:
    """The file that `path` is read with, if there is one."""
    name, folder = path.name, path.parent
    owner = None
    if folder.name == TOOL_RESULTS:
        owner = Path(f"{folder.parent}.jsonl")
    elif name.endswith(".meta.json"):
        owner = folder / f"{name.removesuffix('.meta.json')}.jsonl"
    elif name.endswith(("-wal", "-shm", "-journal")):
        owner = folder / name.rpartition("-")[0]
    elif name.endswith(".jsonl.zst"):
        owner = path.with_suffix("")
    return owner if owner and os.path.isfile(owner) else None  # noqa: PTH113 (Path's can raise.)


def sidecar_owner(path: Path) -> Path | None:
    """The log that a JSON file without a conversation of its own describes, if there is one."""
    owner = path.with_name("messages.jsonl") if path.name == "session.json" else path.with_suffix(".jsonl")
    return owner if path.suffix == ".json" and os.path.isfile(owner) else None  # noqa: PTH113
