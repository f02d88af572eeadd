"""Roo Code: tasks in the form of Cline's, so only the path or a sibling file tells them apart."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.agents import cline
from lattice.sources.places import editor_folders

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from lattice.sources.containers.folder import Allowed
    from lattice.sources.model import Found

_STORAGE_SETTING = rb'(?m)^[ \t{]*"roo-cline\.customStoragePath"\s*:\s*("(?:[^"\\]|\\.)*")'


def _places() -> Iterator[Path]:
    for editor in editor_folders():
        storage = editor / "globalStorage" / "rooveterinaryinc.roo-cline"
        yield storage / "tasks"
        if os.access(storage, os.F_OK) and (moved := _custom_storage(editor)):
            yield moved / "tasks"
    yield Path.home() / ".vscode-mock" / "global-storage" / "tasks"  # Its CLI stands in for the editor.


def _custom_storage(editor: Path) -> Path | None:
    """Returns the folder that the editor's settings name. They may have comments, so they are not JSON."""
    from lattice.sources.containers.folder import Folder
    from lattice.sources.values import decode_or_none, string

    found = re.search(_STORAGE_SETTING, Folder(editor, None).read("settings.json") or b"")
    folder = string(decode_or_none(found[1])) if found else None
    return Path(folder) if folder and "\0" not in folder and Path(folder).is_absolute() else None


def _read_file(path: Path, blocks: Iterator[bytes], allowed: Allowed | None) -> Iterable[Found] | None:
    if path.name not in cline.TASK_LOGS:
        return None
    in_its_folder = any(part.lower().startswith("rooveterinaryinc.") for part in path.absolute().parts)
    is_roos = in_its_folder or os.access(path.with_name(cline.TASK_ITEM), os.F_OK)
    return cline.read_task("roo", path, blocks, allowed) if is_roos else None


AGENT = Agent(places=_places, read_file=_read_file)
