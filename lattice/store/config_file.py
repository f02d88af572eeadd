"""Reads and writes `config.toml`. The module `config` says which settings it may hold."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from lattice.errors import InvalidArgument, StoreDamaged
from lattice.store import config
from lattice.system.files import read_if_present, write_atomically
from lattice.system.lock import locked


class ConfigFile:
    """A store's settings file, and the copy from which `repair` can restore it."""

    def __init__(self, store: Path) -> None:
        self.path = store / config.CONFIG_FILE
        self.copy_path = store / "config.copy.toml"
        self._lock = store / "config.flock"

    def values(self) -> dict[str, Any]:
        """Returns what the file sets, by dotted key, without validating it."""
        return config.read_values(self.path.parent)

    def require(self) -> None:
        """Raises if the file is gone. The defaults must not silently replace it: they may keep less."""
        if not self.path.is_file():
            raise StoreDamaged(
                f"The settings file {self.path} is gone.", "Restore it, or run `lattice repair`."
            )

    def change(self, changes: Mapping[str, Any]) -> None:
        """Sets each dotted key to its value. None returns a setting to its default."""
        self.require()
        # An unknown key is refused, unless the file holds it: then the user must be able to unset it.
        for key in changes.keys() - self.values().keys():
            config.rule_for(key)
        with locked(self._lock):
            values = {**self.values(), **changes}
            kept = {key: value for key, value in values.items() if value is not None}
            config.write_values(self.path.parent, kept)
            self._copy_if_valid()

    def save_copy(self) -> None:
        """Brings the copy up to date with edits made by hand, unless they are invalid."""
        with locked(self._lock):
            self._copy_if_valid()

    def _copy_if_valid(self) -> None:
        data = read_if_present(self.path)
        if data is not None and data != read_if_present(self.copy_path):
            with suppress(OSError, InvalidArgument):
                config.validate(self.values())
                write_atomically(self.copy_path, data)
