"""One event from a host, with the store that it concerns."""

import json  # msgspec refuses lone surrogates, which hosts do send.
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from lattice.api import Store
from lattice.errors import InvalidArgument, LatticeError, StoreNotFound
from lattice.install.json_values import Fields, fields, text
from lattice.install.projects import moved_store, project_store
from lattice.store import config, location, private
from lattice.store.folders import note_project

_LOCK_SECONDS = 0.5


class HookEvent:
    """What goes wrong is collected in three lists, of which the last two are also in the first.

    `warnings` are for stderr and `status`. `failures` mean that something was not saved, and `notices`
    that the person has something to do: the host shows those two.
    """

    def __init__(self, host: str, store: Path | None, *, receipts: bool = True) -> None:
        self.host = host
        self.receipts = receipts
        self.payload: Fields = {}
        self.warnings: list[str] = []
        self.failures: list[str] = []
        self.notices: list[str] = []
        self._named_store = store

    def read(self, data: bytes) -> None:
        try:
            payload = json.loads(data.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError) as error:
            raise InvalidArgument(f"The payload is not JSON: {error}.") from error
        if not isinstance(payload, dict):
            raise InvalidArgument("The payload is not a JSON object.")
        self.payload = payload

    def require(self, key: str) -> Any:
        if key not in self.payload:
            raise InvalidArgument(f"The payload has no `{key}`.")
        return self.payload[key]

    @cached_property
    def folder(self) -> Path:
        """Where the session began. Claude Code's `cwd` follows the agent's shell, but the server stays."""
        began = os.environ.get("CLAUDE_PROJECT_DIR") if self.host == "claude" else None
        places = (began, self.payload.get("cwd"), fields(self.payload.get("ctx")).get("cwd"))
        folders = [Path(place).absolute() for place in map(text, places) if place]
        existing = (folder for folder in folders if os.path.isdir(folder))  # noqa: PTH112
        # A worktree inside the project may be deleted before its session ends.
        deleted = (folder for folder in folders if project_store(folder))
        return next(existing, None) or next(deleted, None) or Path.cwd()

    @cached_property
    def moved_store(self) -> Path | None:
        """Where the store that the hook's command names is now, if its project has moved."""
        return moved_store(self._named_store, self.folder) if self._named_store else None

    @cached_property
    def store_path(self) -> Path:
        named = self.moved_store or self._named_store
        return location.resolve_store(named or location.find_store(self.folder))

    def open_store(self, settings: Mapping[str, Any] | None = None) -> Store:
        return Store(self.store_path, settings=settings, lock_timeout=_LOCK_SECONDS)

    def may_save(self, session: str | None, logs: Sequence[Path]) -> bool:
        """False for a private session or an ignored project. Marks the session if privacy is asked for."""
        store = None
        with suppress(StoreNotFound):  # A private session is marked even before there is a store.
            location.check_store(self.store_path)
            store = self.store_path
        marked = [private.stays_private(store, session, log) for log in logs]
        if private.stays_private(store, session) or any(marked):
            return False
        location.check_store(self.store_path)
        note_project(self.store_path)
        try:
            ignored = config.validate(config.read_values(self.store_path)).ignore.projects
        except LatticeError:
            return True  # Nothing is stored under bad settings, but the log can wait until they are mended.
        return not private.is_ignored(self.store_path, ignored, self.folder)

    def warn(self, message: str) -> None:
        self.warnings.append(f"{self.host} hook: {message}")
        with suppress(LatticeError, OSError, RuntimeError), self.open_store() as store:
            store.warn(self.warnings[-1])

    def fail(self, message: str) -> None:
        self.warn(message)
        self.failures.append(message)

    def notify(self, message: str) -> None:
        self.warnings.append(f"{self.host} hook: {message}")
        self.notices.append(message)

    def report_put(self, warning: str | None) -> None:
        """Passes on why `put` did not archive a result. `put` has already recorded it for `status`."""
        if warning:
            self.warnings.append(warning)
            self.failures.append(warning)
