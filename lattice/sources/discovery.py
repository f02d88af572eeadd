"""Where agents keep their logs, and which files a folder holds."""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct

from lattice.sources.model import ReadProblem

_NEVER_LOGS = {".git", ".lattice", "node_modules"}


class AgentFolder(Struct, frozen=True):
    """A place where an agent keeps logs: a folder, or a database whose neighbours are not logs."""

    agent: str
    path: Path
    exists: bool


def agent_folders() -> list[AgentFolder]:
    """Every place that `add --all` looks, whether or not it is there."""
    return [AgentFolder(agent, path, os.access(path, os.F_OK)) for agent, path in _places()]


def _places() -> Iterator[tuple[str, Path]]:
    home = Path.home()
    yield "claude", _setting("CLAUDE_CONFIG_DIR", home / ".claude") / "projects"
    codex = _setting("CODEX_HOME", home / ".codex")
    yield "codex", codex / "sessions"
    yield "codex", codex / "archived_sessions"
    pi = _setting("PI_CODING_AGENT_DIR", home / ".pi" / "agent")
    yield "pi", _setting("PI_CODING_AGENT_SESSION_DIR", pi / "sessions")
    yield from (("cursor", path) for path in _cursor_places(home))
    yield "kiro", _setting("KIRO_HOME", home / ".kiro") / "sessions"
    yield "kiro", _application_data(home, local=True) / "kiro-cli" / "data.sqlite3"
    yield "kiro", _application_data(home) / "Kiro" / "User" / "globalStorage" / "kiro.kiroagent"
    gemini = _setting("GEMINI_CLI_HOME", home) / ".gemini" / "tmp"
    yield from (("gemini", path) for path in _matches(gemini, "*/chats"))
    opencode = _setting("XDG_DATA_HOME", home / ".local" / "share") / "opencode"
    yield from (("opencode", path) for path in _matches(opencode, "opencode*.db"))
    yield "opencode", opencode / "storage" / "session"


def _cursor_places(home: Path) -> Iterator[Path]:
    yield from _matches(home / ".cursor" / "projects", "*/agent-transcripts")
    user = _application_data(home) / "Cursor" / "User"
    yield user / "globalStorage" / "state.vscdb"
    yield from _matches(user / "workspaceStorage", "*/state.vscdb")


def _matches(folder: Path, pattern: str) -> list[Path]:
    """The paths that match, or else the pattern itself, to show where we looked."""
    try:
        return sorted(folder.glob(pattern)) or [folder / pattern]
    except OSError:
        return [folder / pattern]


def _setting(variable: str, default: Path) -> Path:
    value = os.environ.get(variable)
    return Path(os.path.expanduser(value)).absolute() if value else default  # noqa: PTH111 (Path's can raise.)


def _application_data(home: Path, local: bool = False) -> Path:
    platform: str = sys.platform
    if platform == "darwin":
        return home / "Library" / "Application Support"
    if platform == "win32":
        variable, folder = ("LOCALAPPDATA", "Local") if local else ("APPDATA", "Roaming")
        return _setting(variable, home / "AppData" / folder)
    if local:
        return _setting("XDG_DATA_HOME", home / ".local" / "share")
    return _setting("XDG_CONFIG_HOME", home / ".config")


def walk(root: str, allowed: Callable[[Path], bool] | None = None) -> Iterator[str | tuple[str, ReadProblem]]:
    """The regular files under `root`, sorted; or `root` itself if it is no folder.

    Symlinks are followed where `allowed` lets them lead, and no folder is entered twice.
    """
    entered: set[tuple[int, int]] = set()
    pending = [(root, os.path.isdir(root))]  # noqa: PTH112
    while pending:
        path, is_folder = pending.pop()
        if not is_folder:
            yield path
            continue
        try:
            status = os.stat(path)  # noqa: PTH116
            if (status.st_dev, status.st_ino) not in entered:
                entered.add((status.st_dev, status.st_ino))
                pending += sorted(_children(path, allowed), reverse=True)
        except OSError as error:
            yield path, ReadProblem(f"cannot be read: {error.strerror or error}")


def _children(folder: str, allowed: Callable[[Path], bool] | None) -> Iterator[tuple[str, bool]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name in _NEVER_LOGS or (
                allowed and entry.is_symlink() and not allowed(Path(entry.path))
            ):
                continue
            try:
                if entry.is_file() or entry.is_dir():
                    yield entry.path, entry.is_dir()
            except OSError:
                continue  # A link that leads in a circle leads to no file.
