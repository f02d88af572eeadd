"""Where each host keeps its settings, and what lattice needs in them."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.hosts import HOSTS
from lattice.hosts.mcp_settings import SERVER_NAME, server_entry
from lattice.hosts.setup.entries import Entry, Hook, Permission, Server
from lattice.hosts.setup.files import File, Loader, Settings
from lattice.hosts.setup.toml_text import SERVERS
from lattice.store.location import STORE_NAME, expanded, main_checkout

_TOOL_SECONDS, _IMPORT_SECONDS = 30, 60
_CODEX_EXIT_SECONDS = 3  # The most that Codex allows.

CODEX_TRUST = "Start Codex, type /hooks and trust lattice's hooks: until then it skips them without a word."


class Scope(Struct, frozen=True):
    """With no `project` it is the user's own settings. With no `store`, each session finds its own."""

    project: Path | None
    store: Path | None = None
    roots: Sequence[str] = ()


def find_project(start: Path) -> Path:
    """The nearest folder that has a store or is a git checkout, short of the home; or else `start`."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if _is_home(folder):
            break
        if (folder / STORE_NAME).is_dir() or (folder / ".git").exists():
            return folder
    return start


def project_for(host: str) -> Path | None:
    """The project around the working directory. None if its settings are the user's own: `~/.codex`."""
    project = find_project(Path.cwd())
    is_global = host == "codex" and _is_home(project) and codex_home() == Path.home() / ".codex"
    return None if is_global else project


def files_of(host: str, scope: Scope) -> list[File]:
    """The file that holds the hooks comes last, so that no receipt is issued before a tool can open it."""
    if host not in HOSTS:
        raise InvalidArgument(f"There is no host {host!r}.", f"Choose from {', '.join(HOSTS)}.")
    return {"claude": _claude, "codex": _codex, "pi": _pi}[host](scope)


def next_steps(host: str, scope: Scope) -> list[str]:
    """What only the user may do."""
    steps = [f"Restart {HOSTS[host]} if it is running."]
    if scope.project and host != "claude":
        steps.append(f"Trust this project when {HOSTS[host]} asks, or it ignores .{host}/.")
    if host == "codex":
        steps.append(CODEX_TRUST)
    if scope.project and _is_home(scope.project):
        steps.append(
            f"This is for your home folder. For every project, run `lattice install {host} --global`."
        )
    elif scope.project:
        steps.append("These settings name paths on this machine, so do not commit them.")
    return steps


def codex_home() -> Path:
    return _folder("CODEX_HOME", ".codex")


def _claude(scope: Scope) -> list[File]:
    """The server goes where `claude mcp add` puts it. `.mcp.json` is shared with the team, and asks."""
    hooks = _hooks("claude", scope, ("PostToolUse", "PostToolUseFailure"), _IMPORT_SECONDS)
    if scope.project:
        settings = scope.project / ".claude" / "settings.local.json"
        servers: tuple[str, ...] = ("projects", _claude_project(scope.project).as_posix(), "mcpServers")
    else:
        settings, servers = _folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json", ("mcpServers",)
    # Without `alwaysLoad`, the tool that a receipt names would be hidden behind a tool search.
    server = Server(servers, {"type": "stdio", **server_entry(scope.store, scope.roots), "alwaysLoad": True})
    return [
        Settings(_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json", [server]),
        Settings(settings, [*hooks, Permission(f"mcp__{SERVER_NAME}")]),
    ]


def _claude_project(project: Path) -> Path:
    """Claude Code files a project under its repository's main checkout."""
    checkouts = (folder for folder in (project, *project.parents) if (folder / ".git").exists())
    checkout = next(checkouts, project)
    return main_checkout(checkout) or checkout


def _codex(scope: Scope) -> list[File]:
    folder = scope.project / ".codex" if scope.project else codex_home()
    # Without `required`, Codex sends its first request before the server has listed its tools.
    server = Server((SERVERS,), {**server_entry(scope.store, scope.roots), "required": True})
    return [
        Settings(folder / "config.toml", [server]),
        Settings(folder / "hooks.json", _hooks("codex", scope, ("PostToolUse",), _CODEX_EXIT_SECONDS)),
    ]


def _pi(scope: Scope) -> list[File]:
    folder = scope.project / ".pi" if scope.project else _folder("PI_CODING_AGENT_DIR", ".pi/agent")
    return [Loader(folder / "extensions" / "lattice.js", _named(scope))]


def _hooks(host: str, scope: Scope, after_tools: Sequence[str], exit_seconds: int) -> list[Entry]:
    timeouts = dict.fromkeys(after_tools, _TOOL_SECONDS)
    timeouts |= {"Stop": _IMPORT_SECONDS, "PreCompact": _IMPORT_SECONDS, "SessionEnd": exit_seconds}
    return [Hook(host, event, _named(scope), timeout) for event, timeout in timeouts.items()]


def _is_home(folder: Path) -> bool:
    return folder == Path.home().resolve()


def _named(scope: Scope) -> str | None:
    return str(scope.store) if scope.store else None


def _folder(variable: str, in_home: str) -> Path:
    named = os.environ.get(variable)
    return expanded(named).absolute() if named else Path.home() / in_home
