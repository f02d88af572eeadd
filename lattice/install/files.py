"""The files that an installation touches, as edits to their text."""

from pathlib import Path
from types import ModuleType
from typing import Protocol

from msgspec import Struct

from lattice.install import json_text, toml_text
from lattice.install.entries import Entry, Hook, Launch, ServerEntry
from lattice.text.json_values import Fields


class File(Protocol):
    """A file that an installation touches. A text of None means no file; a bad text raises ValueError."""

    @property
    def path(self) -> Path: ...

    @property
    def portable(self) -> bool:
        """Whether git shares the file, so that it must name nothing on this machine."""

    @property
    def holds(self) -> str:
        """What lattice keeps in the file, in words."""

    def installed(self, text: str | None) -> str | None:
        """Returns the text with lattice in it."""

    def uninstalled(self, text: str | None) -> str | None:
        """Returns the text without lattice."""

    def launches(self, text: str | None) -> dict[str, list[Launch]]:
        """Returns how the text starts lattice, by the name of each entry that should."""


class SettingsFile(Struct, frozen=True):
    """A `File` of JSON or TOML that belongs to the user, in which lattice keeps some `entries`."""

    path: Path
    entries: list[Entry]
    portable: bool = False

    @property
    def holds(self) -> str:
        names = ("hooks" if isinstance(entry, Hook) else entry.name for entry in self.entries)
        return ", ".join(dict.fromkeys(names))

    def parse(self, text: str | None) -> Fields:
        document: Fields = self._syntax.parse(text or "")
        return document

    def installed(self, text: str | None) -> str | None:
        document = self.parse(text)
        for entry in self.entries:
            entry.add(document)
        return self._rewritten(text, document)

    def uninstalled(self, text: str | None) -> str | None:
        """A file that held nothing else goes, unless git or a symlink expects it to be there."""
        document = self.parse(text)
        for entry in self.entries:
            entry.remove(document)
        left = self._rewritten(text, document)
        is_empty = left != text and (left or "").strip() in ("", "{}")
        return None if is_empty and not (self.portable or self.path.is_symlink()) else left

    def launches(self, text: str | None) -> dict[str, list[Launch]]:
        document = self.parse(text)
        return {e.name: e.launches(document) for e in self.entries if isinstance(e, Hook | ServerEntry)}

    @property
    def _syntax(self) -> ModuleType:
        return toml_text if self.path.suffix == ".toml" else json_text

    def _rewritten(self, text: str | None, document: Fields) -> str | None:
        return text if document == self.parse(text) else self._syntax.rewrite(text or "", document)
