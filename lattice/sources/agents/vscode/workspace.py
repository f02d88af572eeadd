"""Finds the folder of a chat, which only `workspace.json` in the workspace's storage records."""

import posixpath
from pathlib import Path
from urllib.parse import unquote

from lattice.sources.containers.folder import Folder
from lattice.sources.values import decode_object, path_in_uri, string

_LISTINGS = {"chatSessions": "../workspace.json", "transcripts": "../../workspace.json"}


def open_folder(chat: Path, folder: Folder) -> str | None:
    """Returns the open folder or, for a workspace of several, the one that its `.code-workspace` is in."""
    name = _LISTINGS.get(chat.parent.name)
    listing = decode_object(folder.read(name) if name else None)
    if path := path_in_uri(listing.get("workspace")):
        return posixpath.dirname(path)
    uri = string(listing.get("folder")) or ""
    if uri.startswith("vscode-remote://"):  # The host comes first, and then the path on it.
        return unquote("/" + uri.removeprefix("vscode-remote://").partition("/")[2])
    return path_in_uri(uri)
