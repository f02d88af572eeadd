"""Helps an agent's module to say where its logs are on each operating system."""

import os
import sys
from pathlib import Path

from lattice.system.files import expanded


def from_environment(variable: str, default: Path) -> Path:
    """Returns the path that an environment variable names, or `default` if it is unset or empty."""
    value = os.environ.get(variable)
    return expanded(value).absolute() if value else default


def matches(folder: Path, pattern: str) -> list[Path]:
    """Returns the paths that match a glob, or else the pattern itself, to show where lattice looked."""
    try:
        return sorted(folder.glob(pattern)) or [folder / pattern]
    except OSError:
        return [folder / pattern]


def xdg_data_home() -> Path:
    """Returns `~/.local/share` or its replacement. Some agents use it on every system."""
    return from_environment("XDG_DATA_HOME", Path.home() / ".local" / "share")


def application_data(*, local: bool = False) -> Path:
    """Returns this system's folder for applications' settings, or with `local` for their data."""
    home = Path.home()
    platform: str = sys.platform
    if platform == "darwin":
        return home / "Library" / "Application Support"
    if platform == "win32":
        if local:
            return from_environment("LOCALAPPDATA", home / "AppData" / "Local")
        return from_environment("APPDATA", home / "AppData" / "Roaming")
    return xdg_data_home() if local else from_environment("XDG_CONFIG_HOME", home / ".config")


def editor_data(editor: str) -> Path:
    """Returns the folder with `globalStorage` and `workspaceStorage` of VS Code or one of its forks."""
    return application_data() / editor / "User"


def editor_folders() -> list[Path]:
    """Returns `editor_data` of VS Code, and of each fork, remote server and portable copy that exists."""
    code = editor_data("Code")
    forks = ("Code - Insiders", "VSCodium", "Cursor", "Windsurf")
    servers = (".vscode-server", ".vscode-server-insiders", ".cursor-server")
    others = [editor_data(name) for name in forks]
    others += [Path.home() / name / "data" / "User" for name in servers]
    others.append(from_environment("VSCODE_PORTABLE", code) / "user-data" / "User")
    return [code, *filter(os.path.isdir, others)]
