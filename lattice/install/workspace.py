"""The folder in which an agent works, and what follows from it: its store, its privacy, its settings.

Hooks load this module after every tool call, so whatever they seldom need is imported on first use.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from lattice.errors import InvalidArgument, LatticeError, StoreNotFound
from lattice.git.checkout import in_main_checkout
from lattice.install.mcp_settings import SCOPE_VARIABLE
from lattice.install.projects import find_project
from lattice.store import config, location, private
from lattice.store.folders import note_project
from lattice.system.files import expanded


class Workspace:
    """An agent's working `folder`. `named_store` is the store that the agent's settings name, if any."""

    def __init__(self, folder: Path, named_store: Path | None = None) -> None:
        self.folder = folder
        self._named_store = named_store

    @cached_property
    def store_path(self) -> Path:
        """The store to use: the named store, wherever it is now, or else the nearest."""
        return location.resolve_store(
            self.moved_store or self._named_store or location.find_store(self.folder)
        )

    @cached_property
    def moved_store(self) -> Path | None:
        """The project's store, if the settings name a project's store that is no longer there.

        Settings keep the old path after a project's folder has been renamed.
        """
        named = self._named_store
        if named is None or named.name != location.STORE_NAME or expanded(named).exists():
            return None
        return self.project_store()

    def project_store(self) -> Path | None:
        """Returns the store of the project around the folder. The global store does not count."""
        nearest = location.nearest_store(self.folder.resolve())
        return nearest if nearest and not location.is_global(nearest.resolve()) else None

    def may_save(self, session: str | None, logs: Sequence[Path]) -> bool:
        """Returns False for a private session or an ignored project.

        Under `LATTICE_PRIVATE` it first marks the session and its logs as private.
        """
        if self._stays_private(session, logs):
            return False
        location.check_store(self.store_path)
        note_project(self.store_path)
        try:
            ignored = config.validate(config.read_values(self.store_path)).ignore.projects
        except LatticeError:
            return True  # Nothing is stored under bad settings, but the log can wait until they are mended.
        return not private.is_ignored(self.store_path, ignored, self.folder)

    def _stays_private(self, session: str | None, logs: Sequence[Path]) -> bool:
        store = None
        with suppress(StoreNotFound):  # A private session is marked even before there is a store.
            location.check_store(self.store_path)
            store = self.store_path
        # A list, so that every log is marked and not only the first.
        private_logs = [log for log in logs if private.stays_private(store, session, log)]
        return private.stays_private(store, session) or bool(private_logs)

    def visible_project(self, store: Path) -> os.PathLike[str] | None:
        """Returns the only project that a model's tools may see in `store`, or None for the whole store."""
        scope = os.environ.get(SCOPE_VARIABLE, "").strip().lower() or "project"
        if scope not in ("all", "project"):
            raise InvalidArgument(f"{SCOPE_VARIABLE} cannot be {scope!r}.", "Set it to `all` or `project`.")
        if scope == "all" or not location.is_global(store):
            return None
        from lattice.cache.scope import ExactFolder

        project = in_main_checkout(find_project(self.folder))
        holds_every_project = Path.home().resolve().is_relative_to(project)
        return ExactFolder(project) if holds_every_project else project

    def pi_settings(self) -> dict[str, Any]:
        """Returns the store settings that `.pi/context-vault.json` overrides. Raises `BadConfig`."""
        from lattice.install.pi_settings import read_settings

        return read_settings(self.folder)

    def pi_settings_warning(self) -> str | None:
        """Returns a warning if `.pi/context-vault.json` has unknown keys."""
        from lattice.install.pi_settings import unknown_keys_warning

        return unknown_keys_warning(self.folder)

    def restore_claude_server(self) -> bool:
        """Registers the MCP server in Claude Code again if the project has moved. Returns whether it did."""
        from lattice.install.plans import restore_claude_server

        return restore_claude_server(find_project(self.folder))
