"""Claude Code's settings: the hooks and a permission in one file, the MCP server in another."""

import os
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from lattice.git.checkout import checkout_root, in_main_checkout, is_tracked
from lattice.install.changes import read_text
from lattice.install.entries import SERVER, KeyPath, ServerEntry, look_up, make_container, prune_empty
from lattice.install.files import File, SettingsFile
from lattice.install.host import (
    HOOK_TIMEOUTS,
    QUICK_SECONDS,
    Finding,
    Host,
    InstallScope,
    hook_entries,
    mcp_server_entry,
    settings_folder,
)
from lattice.install.mcp_settings import SERVER_NAME
from lattice.text.json_values import Fields, fields, items

_TIMEOUTS = HOOK_TIMEOUTS | {"PostToolUseFailure": QUICK_SECONDS}


class ClaudeCode(Host):
    """Installs lattice in Claude Code."""

    def files(self, scope: InstallScope) -> list[File]:
        """The server goes where `claude mcp add` puts it. `.mcp.json` is shared with the team, and asks."""
        older, usual = _config_paths()
        config = older if older.exists() else usual
        if scope.project:
            settings = scope.project / ".claude" / "settings.local.json"
        else:
            settings = settings_folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"
        portable = is_tracked(settings)
        hooks = hook_entries("claude", _TIMEOUTS, scope, portable=portable)
        return [
            _server_file(config, scope, portable=is_tracked(config)),
            SettingsFile(settings, [*hooks, Permission(f"mcp__{SERVER_NAME}")], portable),
        ]

    def alternative_files(self, scope: InstallScope) -> list[File]:
        return [_server_file(path, scope, portable=False) for path in _config_paths()]

    def diagnose(self, hooks_file: File, project: Path | None, reinstall: str) -> Iterator[Finding]:
        assert isinstance(hooks_file, SettingsFile)
        if hooks_file.parse(read_text(hooks_file.path)).get("disableAllHooks"):
            detail = f"{hooks_file.path} turns every hook off"
            yield Finding(detail=detail, fix="Remove `disableAllHooks` from it.")


def _config_paths() -> list[Path]:
    """Returns the two files that may list MCP servers. While the first exists, the second is not read."""
    return [
        settings_folder("CLAUDE_CONFIG_DIR", ".claude") / ".config.json",
        settings_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json",
    ]


def _server_file(path: Path, scope: InstallScope, *, portable: bool) -> SettingsFile:
    """Returns the MCP server's entry in the file at `path`, for one project or for all."""
    # Without `alwaysLoad`, the tool that a receipt names would be hidden behind a tool search.
    entry = {"type": "stdio", **mcp_server_entry(scope, portable=portable), "alwaysLoad": True}
    if scope.project is None:
        return SettingsFile(path, [ServerEntry(("mcpServers",), entry, scope.store)], portable)
    # Claude Code files a project under its repository's main checkout.
    folder = in_main_checkout(checkout_root(scope.project) or scope.project)
    server = ServerEntry(("projects", folder.as_posix(), "mcpServers"), entry, scope.store)
    return SettingsFile(path, [server, AbandonedServers()], portable)


class AbandonedServers(Struct, frozen=True):
    """lattice's servers under projects whose folders were renamed or deleted. Adding, too, removes them."""

    name: str = SERVER

    def add(self, document: Fields) -> None:
        self.remove(document)

    def remove(self, document: Fields) -> None:
        for project in list(fields(document.get("projects"))):
            if not os.path.lexists(project):
                ServerEntry(("projects", project, "mcpServers"), {}).remove(document)


class Permission(Struct, frozen=True):
    """A rule in Claude Code's list of what needs no approval."""

    rule: str
    name: str = "permission"
    place: KeyPath = ("permissions", "allow")

    def add(self, document: Fields) -> None:
        if self.rule not in (rules := make_container(document, self.place, list)):
            rules.append(self.rule)

    def remove(self, document: Fields) -> None:
        if self.is_in(document):
            look_up(document, self.place).remove(self.rule)
            prune_empty(document, self.place)

    def is_in(self, document: Fields) -> bool:
        return self.rule in items(look_up(document, self.place))
