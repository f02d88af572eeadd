"""The files that an installation touches. Each turns its text into that with, or without, lattice."""

import json
import re
from pathlib import Path
from types import ModuleType

from msgspec import Struct

from lattice.install import json_text, toml_text
from lattice.install.entries import Entry, Hook, Launch, ServerEntry, hook_launch
from lattice.text.json_values import Fields

EXTENSION = Path(__file__).resolve().parent.parent / "hosts" / "pi" / "extension" / "index.js"

_LOADER = """\
// Written by `lattice install pi`, and removed by `lattice uninstall pi`.
const extension = {extension};
const command = {command};

// If lattice has been removed, Pi starts without it.
export default (pi) =>
  import(extension).then(
    (module) => module.default(pi, command, {options}),
    (error) => console.error(`lattice: ${{error.message}}`),
  );
"""


class SettingsFile(Struct, frozen=True):
    """A JSON or TOML file that is the user's. A text of None means no file; a bad one raises ValueError.

    A `portable` file is shared through git, so its entries name nothing on this machine.
    """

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


class Loader(Struct, frozen=True):
    """A Pi extension that is wholly ours. It loads the one in the package, which upgrades with lattice."""

    path: Path
    command: list[str]
    for_project: bool
    holds: str = "extension"
    portable: bool = False

    def installed(self, text: str | None) -> str | None:
        if text is not None and not self._launch(text):
            raise ValueError("it is not lattice's")
        return _LOADER.format(
            extension=json.dumps(EXTENSION.as_uri()),
            command=json.dumps(self.command),
            options=json.dumps({"forProject": self.for_project}),
        )

    def uninstalled(self, text: str | None) -> str | None:
        return None if self._launch(text) else text

    def launches(self, text: str | None) -> dict[str, list[Launch]]:
        return {self.holds: [launch] if (launch := self._launch(text)) else []}

    def _launch(self, text: str | None) -> Launch | None:
        found = re.search(r"^const command = (\[.*\]);", text or "", re.MULTILINE)
        return hook_launch(json.loads(found[1]), "pi") if found else None


File = SettingsFile | Loader
