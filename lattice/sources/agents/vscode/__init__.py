"""Copilot Chat in VS Code: a file for each chat, in the storage of the workspace in which it was held."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lattice.sources.agent import Agent
from lattice.sources.places import editor_folders, matches

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from pathlib import Path

    from lattice.sources.containers.folder import Folder
    from lattice.sources.containers.text import SourceText
    from lattice.sources.model import Found, Log


def _places() -> Iterator[Path]:
    for editor in editor_folders():
        yield from matches(editor / "workspaceStorage", "*/chatSessions")
        yield from matches(editor / "workspaceStorage", "*/GitHub.copilot-chat/transcripts")
        yield editor / "globalStorage" / "emptyWindowChatSessions"


def _read_with(path: Path) -> str | None:
    """Passes over a chat's JSON file once the editor has carried it on as JSONL."""
    if path.suffix != ".json" or path.parent.name not in ("chatSessions", "emptyWindowChatSessions"):
        return None
    from lattice.sources.containers.folder import name_if_file

    return name_if_file(path.with_suffix(".jsonl"))


def _read_text(text: SourceText, name: str) -> Iterable[Found] | None:
    """Passes over an unused chat without a warning, as the editor writes a log for each that is opened."""
    if not text.start.startswith(b'{"kind":0,') or b'"message"' in text.start:
        return None
    if next(islice(text.peek(), 1, None), None):  # There is more than the start.
        return None
    from lattice.sources.model import Skipped

    return [Skipped("is a chat that holds no prompt yet")]


def _complete(log: Log, path: Path, folder: Folder) -> Log:
    """Adds the folder that was open in the editor."""
    from lattice.sources.agents.vscode.workspace import open_folder

    return replace(log, cwd=open_folder(path, folder) or log.cwd)


AGENT = Agent(places=_places, read_with=_read_with, read_text=_read_text, complete=_complete)
