"""One event from a host: its payload, the store that it concerns, and what went wrong in handling it."""

import json  # msgspec refuses lone surrogates, which hosts do send.
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from lattice.api import Store, Workspace
from lattice.errors import InvalidArgument, LatticeError
from lattice.text.json_values import Fields, fields, text

_LOCK_SECONDS = 0.5


class HookEvent:
    """An event from `host`.

    Without `receipts`, no tool result is swapped for a receipt. With `sync`, a session's end starts a sync.

    `warnings` collects every problem, for stderr. The host also shows two kinds to the user: `failures`,
    where something was not saved, and `notices`, where the user has something to do.
    """

    def __init__(self, host: str, store: Path | None, *, receipts: bool = True, sync: bool = False) -> None:
        self.host = host
        self.receipts = receipts
        self.sync = sync
        self.payload: Fields = {}
        self.warnings: list[str] = []
        self.failures: list[str] = []
        self.notices: list[str] = []
        self._named_store = store

    def parse_payload(self, data: bytes) -> None:
        """Sets `payload` from the JSON that the host sent."""
        try:
            payload = json.loads(data.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError) as error:
            raise InvalidArgument(f"The payload is not JSON: {error}.") from error
        if not isinstance(payload, dict):
            raise InvalidArgument("The payload is not a JSON object.")
        self.payload = payload

    def require(self, key: str) -> Any:
        """Returns a field that the payload must have."""
        if key not in self.payload:
            raise InvalidArgument(f"The payload has no `{key}`.")
        return self.payload[key]

    @cached_property
    def folder(self) -> Path:
        """The folder in which the session began."""
        names = [self.payload.get("cwd"), fields(self.payload.get("ctx")).get("cwd")]
        if self.host == "claude":  # Its `cwd` follows the agent's shell, while the MCP server stays put.
            names.insert(0, os.environ.get("CLAUDE_PROJECT_DIR"))
        candidates = [Path(name).absolute() for name in map(text, names) if name]
        for folder in candidates:
            if os.path.isdir(folder):  # noqa: PTH112
                return folder
        for folder in candidates:  # A worktree inside the project may be deleted before its session ends.
            if Workspace(folder).project_store():
                return folder
        return Path.cwd()

    @cached_property
    def workspace(self) -> Workspace:
        """Finds the store and the settings for the session's folder."""
        return Workspace(self.folder, self._named_store)

    def open_store(self, settings: Mapping[str, Any] | None = None) -> Store:
        """Opens the session's store, with a short wait for its lock so as not to hold up the agent."""
        return Store(
            self.workspace.store_path,
            settings=settings,
            lock_timeout=_LOCK_SECONDS,
            repack_in_background=True,
        )

    def warn(self, message: str) -> None:
        """Reports a problem on stderr and, if the store opens, in `lattice status`."""
        warning = f"{self.host} hook: {message}"
        self.warnings.append(warning)
        with suppress(LatticeError, OSError, RuntimeError), self.open_store() as store:
            store.warn(warning)

    def fail(self, message: str) -> None:
        """Warns that something was not saved, and has the host show it."""
        self.warn(message)
        self.failures.append(message)

    def notify(self, message: str) -> None:
        """Has the host tell the user to do something."""
        self.warnings.append(f"{self.host} hook: {message}")
        self.notices.append(message)

    def report_put(self, warning: str | None) -> None:
        """Passes on why `put` did not archive a result. `put` has already recorded it for `status`."""
        if warning:
            self.warnings.append(warning)
            self.failures.append(warning)
