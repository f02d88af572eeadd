"""Completes a session of Cline's CLI from the manifest that lies beside its messages."""

from pathlib import Path

from msgspec.structs import replace

from lattice.sources.agents.cline import SESSION_SUFFIX
from lattice.sources.agents.cline.prompts import typed_text
from lattice.sources.containers.folder import Folder
from lattice.sources.model import Log
from lattice.sources.values import decode_object, dig, pick, printable, string


def with_manifest(log: Log, path: Path, folder: Folder) -> Log:
    """Adds the title and the folder. A subagent's messages lie in the folder of its parent's."""
    own = folder.read(path.name.removesuffix(SESSION_SUFFIX) + ".json")
    root = path.absolute().parent.name
    manifest = decode_object(own or folder.read(f"{root}.json"))
    cwd = string(pick(manifest, "cwd", "workspace_root"))
    if not own and manifest:
        return replace(log, cwd=cwd, parent=(printable(root),))
    return replace(log, cwd=cwd, title=typed_text(dig(manifest, "metadata", "title")))
