"""One event from a host, with the store that it concerns."""

import json  # msgspec refuses lone surrogates, which hosts do send.
import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from lattice.api import Store
from lattice.errors import InvalidArgument, LatticeError
from lattice.store.location import find_store

Fields = dict[str, Any]

_LOCK_SECONDS = 0.5


def text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def fields(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


class Event:
    """`warnings` are for stderr. Each is also recorded for `status`, if there is a store."""

    def __init__(self, host: str, store: Path | None) -> None:
        self.host = host
        self.payload: Fields = {}
        self.warnings: list[str] = []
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
        existing = (place for place in map(text, places) if place and os.path.isdir(place))  # noqa: PTH112
        return Path(next(existing, "."))

    def open_store(self, settings: Mapping[str, Any] | None = None) -> Store:
        path = self._named_store or find_store(self.folder)
        return Store(path, settings=settings, lock_timeout=_LOCK_SECONDS)

    def warn(self, message: str) -> None:
        self.warnings.append(f"{self.host} hook: {message}")
        with suppress(LatticeError, OSError, RuntimeError), self.open_store() as store:
            store.warn(self.warnings[-1])
