"""Codex's settings: the MCP server in `config.toml`, the hooks in `hooks.json`, and its trust in them."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from lattice.git.checkout import could_be_committed, in_main_checkout, is_tracked
from lattice.install import toml_text
from lattice.install.changes import read_text
from lattice.install.entries import Hook, ServerEntry, look_up
from lattice.install.files import File, SettingsFile
from lattice.install.host import (
    HOOK_TIMEOUTS,
    Finding,
    Host,
    InstallScope,
    hook_entries,
    mcp_server_entry,
    settings_folder,
)
from lattice.install.mcp_settings import CLIENT_VARIABLE, INHERITED_VARIABLES
from lattice.install.projects import is_home
from lattice.install.toml_text import SERVERS
from lattice.text.json_values import Fields, fields

_TIMEOUTS = HOOK_TIMEOUTS | {"SessionEnd": 3}  # The most that Codex allows.
_PLAIN_HOOK_KEYS = {"type", "command", "timeout"}
_TRUST_STEP = "Start Codex, type /hooks and trust lattice's hooks: until then it skips them without a word."


class Codex(Host):
    """Installs lattice in Codex. Trusting the hooks is the user's decision, so that is only read."""

    def files(self, scope: InstallScope) -> list[File]:
        """In a linked worktree, Codex reads the worktree's `config.toml` but the main checkout's hooks."""
        if scope.project is None:
            config = codex_home() / "config.toml"
            hooks = codex_home() / "hooks.json"
            return [
                _server_file(config, scope, portable=is_tracked(config)),
                _hooks_file(hooks, scope, portable=is_tracked(hooks)),
            ]
        return [
            _project_file(_server_file, scope.project / ".codex" / "config.toml", scope),
            _project_file(_hooks_file, in_main_checkout(scope.project) / ".codex" / "hooks.json", scope),
        ]

    def alternative_files(self, scope: InstallScope) -> list[File]:
        if scope.project is None:
            return []
        path = scope.project / ".codex" / "hooks.json"
        return [_hooks_file(path, scope, portable=is_tracked(path))]

    def diagnose(self, hooks_file: File, project: Path | None, reinstall: str) -> Iterator[Finding]:
        assert isinstance(hooks_file, SettingsFile)
        if fault := _trust_fault(hooks_file, hooks_file.parse(read_text(hooks_file.path))):
            yield Finding(topic="trust", detail=fault, fix=_TRUST_STEP)
        else:
            yield Finding(topic="trust", detail="Codex trusts the hooks", ok=True)

    def trust_steps(self, scope: InstallScope) -> list[str]:
        if scope.project is None:
            return [_TRUST_STEP]
        return ["Trust this project when Codex asks, or it ignores .codex/.", _TRUST_STEP]

    def shares_global_settings(self, project: Path) -> bool:
        return is_home(project) and codex_home() == Path.home() / ".codex"


def codex_home() -> Path:
    """Returns the folder of the user's own Codex settings."""
    return settings_folder("CODEX_HOME", ".codex")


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


def _server_file(path: Path, scope: InstallScope, *, portable: bool) -> SettingsFile:
    entry = mcp_server_entry(scope, portable=portable)
    entry["env"][CLIENT_VARIABLE] = "codex"
    entry["env_vars"] = list(INHERITED_VARIABLES)  # Codex gives a server only the variables that it names.
    if not portable:
        # Without this, Codex sends its first request before the server has listed its tools. With it,
        # Codex does not start where lattice is missing, as it may be on a teammate's machine.
        entry["required"] = True
    return SettingsFile(path, [ServerEntry((SERVERS,), entry, scope.store)], portable)


def _hooks_file(path: Path, scope: InstallScope, *, portable: bool) -> SettingsFile:
    # Codex's hooks never swap, and a changed command would have to be trusted again.
    hooks = hook_entries("codex", _TIMEOUTS, replace(scope, receipts=True), portable=portable)
    return SettingsFile(path, hooks, portable)


def _trust_fault(file: SettingsFile, document: Fields) -> str | None:
    """Says which of lattice's hooks Codex would skip, or returns None if it trusts them all."""
    path = codex_home() / "config.toml"
    try:
        config = toml_text.parse(read_text(path) or "")
    except (ValueError, OSError) as error:
        return f"{path} cannot be read: {error}"
    states = fields(look_up(config, ("hooks", "state")))
    hooks = (entry for entry in file.entries if isinstance(entry, Hook))
    skipped = [hook.event for hook in hooks if not _is_trusted(hook, file.path, document, states)]
    return f"Codex does not yet trust the hooks for {', '.join(skipped)}" if skipped else None


def _is_trusted(hook: Hook, path: Path, document: Fields, states: Fields) -> bool:
    """Looks the hook up in Codex's trust `states`. The hash of a customised hook is not checked."""
    event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
    for group, position, handler in hook.handlers(document):
        state = fields(states.get(f"{path}:{event}:{group}:{position}"))
        is_customised = (
            handler.keys() != _PLAIN_HOOK_KEYS or "matcher" in document["hooks"][hook.event][group]
        )
        granted = state.get("trusted_hash") if state.get("enabled") is not False else None
        if granted and (is_customised or granted == _hash(event, handler)):
            return True
    return False


def _hash(event: str, handler: Fields) -> str:
    """Returns the hash that Codex records for a plain hook. Trust lapses when it changes."""
    identity = {"event_name": event, "hooks": [handler | {"async": False}]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
