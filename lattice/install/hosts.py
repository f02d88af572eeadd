"""Where each host keeps its settings, and what lattice needs in them."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from lattice.errors import InvalidArgument
from lattice.git.checkout import checkout_root, could_be_committed, in_main_checkout, is_tracked
from lattice.install import HOSTS
from lattice.install.changes import read_text
from lattice.install.entries import (
    PORTABLE_PROGRAM,
    AbandonedServers,
    Entry,
    Hook,
    Permission,
    ServerEntry,
    hook_command,
)
from lattice.install.files import File, Loader, SettingsFile
from lattice.install.mcp_settings import CLIENT_VARIABLE, INHERITED_VARIABLES, SERVER_NAME, server_entry
from lattice.install.projects import find_project, is_home
from lattice.install.toml_text import SERVERS
from lattice.store.location import expanded
from lattice.text.json_values import Fields

_QUICK_SECONDS, _IMPORT_SECONDS = 30, 60
_TIMEOUTS = {
    "SessionStart": _QUICK_SECONDS,  # Marks a private session before anything else can import its log.
    "PostToolUse": _QUICK_SECONDS,
    "Stop": _IMPORT_SECONDS,
    "SubagentStop": _IMPORT_SECONDS,
    "PreCompact": _IMPORT_SECONDS,
    "SessionEnd": _IMPORT_SECONDS,
}
_CLAUDE_TIMEOUTS = _TIMEOUTS | {"PostToolUseFailure": _QUICK_SECONDS}
_CODEX_TIMEOUTS = _TIMEOUTS | {"SessionEnd": 3}  # The most that Codex allows.
_LOADER_NAME, _SPARE_LOADER_NAME = "lattice.js", "lattice.local.js"

CODEX_TRUST = "Start Codex, type /hooks and trust lattice's hooks: until then it skips them without a word."


class InstallScope(Struct, frozen=True, kw_only=True):
    """What to set up. With no `project` it goes into the user's own settings.

    The settings name the `store` only if `names_store`. Otherwise each session finds it from its own
    folder, which goes on working after the project has moved.
    """

    project: Path | None
    store: Path | None = None
    names_store: bool = False
    roots: Sequence[str] = ()
    receipts: bool = True

    @property
    def named_store(self) -> Path | None:
        return self.store if self.names_store else None


def project_for(host: str) -> Path | None:
    """The project around the working directory. None if its settings are the user's own: `~/.codex`."""
    project = find_project(Path.cwd())
    is_global = host == "codex" and is_home(project) and codex_home() == Path.home() / ".codex"
    return None if is_global else project


def files_of(host: str, scope: InstallScope) -> list[File]:
    """The file that holds the hooks comes last, so that no receipt is issued before a tool can open it."""
    if host not in HOSTS:
        raise InvalidArgument(f"There is no host {host!r}.", f"Choose from {', '.join(HOSTS)}.")
    return {"claude": _claude, "codex": _codex, "pi": _pi}[host](scope)


def unused_files_of(host: str, scope: InstallScope) -> list[File]:
    """Files that an earlier installation may have written, and that should no longer hold lattice."""
    candidates: list[File] = []
    if host == "claude":
        candidates += [_claude_server(path, scope, portable=False) for path in _claude_configs()]
    elif host == "codex" and scope.project:
        path = scope.project / ".codex" / "hooks.json"
        candidates.append(_codex_hooks(path, scope, portable=is_tracked(path)))
    elif host == "pi":
        candidates += [_pi_loader(name, scope) for name in (_LOADER_NAME, _SPARE_LOADER_NAME)]
    used = {file.path for file in files_of(host, scope)}
    return [file for file in candidates if file.path not in used]


def next_steps(host: str, scope: InstallScope, files: Sequence[File]) -> list[str]:
    """What only the user may do."""
    steps = [f"Restart {HOSTS[host]} if it is running."]
    if scope.project and host != "claude":
        steps.append(f"Trust this project when {HOSTS[host]} asks, or it ignores .{host}/.")
    if host == "codex":
        steps.append(CODEX_TRUST)
    if scope.project and is_home(scope.project):
        steps.append(
            f"This is for your home folder. For every project, run `lattice install {host} --global`."
        )
    steps += [
        f"Keep `{PORTABLE_PROGRAM}` on your PATH: git shares {file.path}, so it names no local path."
        for file in files
        if file.portable
    ]
    return steps


def codex_home() -> Path:
    return _folder("CODEX_HOME", ".codex")


def _claude(scope: InstallScope) -> list[File]:
    """The server goes where `claude mcp add` puts it. `.mcp.json` is shared with the team, and asks."""
    older, usual = _claude_configs()
    config = older if older.exists() else usual
    if scope.project:
        settings = scope.project / ".claude" / "settings.local.json"
    else:
        settings = _folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"
    portable = is_tracked(settings)
    hooks = _hooks("claude", _CLAUDE_TIMEOUTS, scope.named_store, receipts=scope.receipts, portable=portable)
    return [
        _claude_server(config, scope, portable=is_tracked(config)),
        SettingsFile(settings, [*hooks, Permission(f"mcp__{SERVER_NAME}")], portable),
    ]


def _claude_configs() -> list[Path]:
    """While the first of these exists, Claude Code does not read the second."""
    return [
        _folder("CLAUDE_CONFIG_DIR", ".claude") / ".config.json",
        _folder("CLAUDE_CONFIG_DIR", "") / ".claude.json",
    ]


def _claude_server(path: Path, scope: InstallScope, *, portable: bool) -> SettingsFile:
    # Without `alwaysLoad`, the tool that a receipt names would be hidden behind a tool search.
    entry = {"type": "stdio", **_server_entry(scope, portable=portable), "alwaysLoad": True}
    if scope.project is None:
        return SettingsFile(path, [ServerEntry(("mcpServers",), entry, scope.store)], portable)
    # Claude Code files a project under its repository's main checkout.
    folder = in_main_checkout(checkout_root(scope.project) or scope.project)
    server = ServerEntry(("projects", folder.as_posix(), "mcpServers"), entry, scope.store)
    return SettingsFile(path, [server, AbandonedServers()], portable)


def _codex(scope: InstallScope) -> list[File]:
    """In a linked worktree Codex reads the worktree's own `config.toml`, but the main checkout's hooks."""
    if scope.project is None:
        config, hooks = codex_home() / "config.toml", codex_home() / "hooks.json"
        return [
            _codex_server(config, scope, portable=is_tracked(config)),
            _codex_hooks(hooks, scope, portable=is_tracked(hooks)),
        ]
    return [
        _project_file(_codex_server, scope.project / ".codex" / "config.toml", scope),
        _project_file(_codex_hooks, in_main_checkout(scope.project) / ".codex" / "hooks.json", scope),
    ]


def _project_file(make: Callable[..., SettingsFile], path: Path, scope: InstallScope) -> SettingsFile:
    """Portable if git tracks the file, or if it has settings of the user's that they may yet commit.

    An untracked file that has to name a store cannot be portable, and is hidden from git instead.
    """
    private = make(path, scope, portable=False)
    try:
        has_other_settings = private.uninstalled(read_text(path)) is not None
    except (ValueError, OSError, RecursionError):
        has_other_settings = True  # The fault is reported when the file is edited or examined.
    if is_tracked(path) or (has_other_settings and not scope.names_store and could_be_committed(path)):
        return make(path, scope, portable=True)
    return private


def _codex_server(path: Path, scope: InstallScope, *, portable: bool) -> SettingsFile:
    entry = _server_entry(scope, portable=portable)
    entry["env"][CLIENT_VARIABLE] = "codex"
    entry["env_vars"] = list(INHERITED_VARIABLES)  # Codex gives a server only the variables that it names.
    if not portable:
        # Without this, Codex sends its first request before the server has listed its tools. With it,
        # Codex does not start where lattice is missing, as it may be on a teammate's machine.
        entry["required"] = True
    return SettingsFile(path, [ServerEntry((SERVERS,), entry, scope.store)], portable)


def _codex_hooks(path: Path, scope: InstallScope, *, portable: bool) -> SettingsFile:
    # Codex's hooks never swap, and a changed command would have to be trusted again.
    hooks = _hooks("codex", _CODEX_TIMEOUTS, scope.named_store, receipts=True, portable=portable)
    return SettingsFile(path, hooks, portable)


def _pi(scope: InstallScope) -> list[File]:
    """A loader has to name paths on this machine, so it takes another name if git tracks the usual one."""
    usual = _pi_loader(_LOADER_NAME, scope)
    return [_pi_loader(_SPARE_LOADER_NAME, scope) if is_tracked(usual.path) else usual]


def _pi_loader(name: str, scope: InstallScope) -> Loader:
    folder = scope.project / ".pi" if scope.project else _folder("PI_CODING_AGENT_DIR", ".pi/agent")
    command = hook_command("pi", scope.named_store, receipts=scope.receipts, portable=False)
    return Loader(folder / "extensions" / name, command, for_project=scope.project is not None)


def _server_entry(scope: InstallScope, *, portable: bool) -> Fields:
    if portable:
        return {"command": PORTABLE_PROGRAM, "args": ["mcp"], "env": {}}
    return server_entry(scope.named_store, scope.roots)


def _hooks(
    host: str, timeouts: Mapping[str, int], store: Path | None, *, receipts: bool, portable: bool
) -> list[Entry]:
    command = hook_command(host, store, receipts=receipts, portable=portable)
    return [Hook(host, event, command, timeout) for event, timeout in timeouts.items()]


def _folder(variable: str, in_home: str) -> Path:
    named = os.environ.get(variable)
    return expanded(named).absolute() if named else Path.home() / in_home
