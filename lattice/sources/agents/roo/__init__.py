"""Roo Code: tasks in the form of Cline's, so only the path or a sibling file tells them apart."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.sources.agent import Agent
from lattice.sources.agents import cline
from lattice.sources.places import editor_folders

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from lattice.sources.containers.folder import Allowed
    from lattice.sources.model import Found


def _places() -> Iterator[Path]:
    for editor in editor_folders():
        yield editor / "globalStorage" / "rooveterinaryinc.roo-cline" / "tasks"
    yield Path.home() / ".vscode-mock" / "global-storage" / "tasks"  # Its CLI stands in for the editor.


def _read_file(path: Path, blocks: Iterator[bytes], allowed: Allowed | None) -> Iterable[Found] | None:
    if path.name not in cline.TASK_LOGS:
        return None
    in_its_folder = any(part.lower().startswith("rooveterinaryinc.") for part in path.absolute().parts)
    is_roos = in_its_folder or os.access(path.with_name(cline.TASK_ITEM), os.F_OK)
    return cline.read_task("roo", path, blocks, allowed) if is_roos else None


AGENT = Agent(places=_places, read_file=_read_file)
