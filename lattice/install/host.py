"""What every host's installer provides, and the pieces that they share."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from lattice.install.entries import PORTABLE_PROGRAM, Entry, Hook, hook_command
from lattice.install.files import File
from lattice.install.mcp_settings import AGENT_LOGS_VARIABLE, server_entry
from lattice.system.files import expanded
from lattice.text.json_values import Fields

QUICK_SECONDS = 30
_IMPORT_SECONDS = 60
HOOK_TIMEOUTS = {
    "SessionStart": QUICK_SECONDS,  # Marks a private session before anything else can import its log.
    "PostToolUse": QUICK_SECONDS,
    "Stop": _IMPORT_SECONDS,
    "SubagentStop": _IMPORT_SECONDS,
    "PreCompact": _IMPORT_SECONDS,
    "SessionEnd": _IMPORT_SECONDS,
}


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
    sync: bool = False

    @property
    def named_store(self) -> Path | None:
        return self.store if self.names_store else None


class Finding(Struct, frozen=True, kw_only=True):
    """Something for `doctor` to report about a host. `topic` is added to the name of the check."""

    detail: str
    fix: str | None = None
    ok: bool = False
    topic: str = ""


class Host:
    """Knows where one host keeps its settings, and what lattice needs in them."""

    def files(self, scope: InstallScope) -> list[File]:
        """Returns the files to install.

        The file with the hooks comes last, so that no receipt is issued before a tool can open it.
        """
        raise NotImplementedError

    def alternative_files(self, scope: InstallScope) -> list[File]:
        """Returns the files that an installation may have written under other circumstances."""
        raise NotImplementedError

    def diagnose(self, hooks_file: File, project: Path | None, reinstall: str) -> Iterator[Finding]:
        """Checks whether installed hooks can run. `reinstall` is the advice to install again."""
        raise NotImplementedError

    def trust_steps(self, scope: InstallScope) -> list[str]:
        """Returns what the user must approve in the host before it uses the settings."""
        return []

    def shares_global_settings(self, project: Path) -> bool:
        """Returns whether the project's settings are the same files as the user's global settings."""
        return False

    def unused_files(self, scope: InstallScope) -> list[File]:
        """Returns the files that may still hold lattice from an earlier installation, but should not."""
        used = {file.path for file in self.files(scope)}
        return [file for file in self.alternative_files(scope) if file.path not in used]


def mcp_server_entry(scope: InstallScope, *, portable: bool) -> Fields:
    """Returns the MCP server's command and environment. A `portable` entry names no local path."""
    from_path = {"command": PORTABLE_PROGRAM, "args": ["mcp"], "env": {}}
    entry: Fields = from_path if portable else server_entry(scope.named_store, scope.roots)
    entry["env"][AGENT_LOGS_VARIABLE] = "1"
    return entry


def hook_entries(
    host: str, timeouts: Mapping[str, int], scope: InstallScope, *, portable: bool
) -> list[Entry]:
    """Returns a hook for each event in `timeouts`."""
    hooks: list[Entry] = []
    for event, timeout in timeouts.items():
        sync = scope.sync and event == "SessionEnd"
        command = hook_command(host, scope.named_store, receipts=scope.receipts, sync=sync, portable=portable)
        hooks.append(Hook(host, event, command, timeout))
    return hooks


def settings_folder(variable: str, in_home: str) -> Path:
    """Returns the folder that the environment `variable` names, or else `in_home` under the home folder."""
    named = os.environ.get(variable)
    return expanded(named).absolute() if named else Path.home() / in_home
