"""The files that an installation touches. Each turns its text into that with, or without, lattice."""

import json
import re
from copy import deepcopy
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import Struct

from lattice.hosts.hooks.event import Fields
from lattice.hosts.setup import json_text, toml_text
from lattice.hosts.setup.entries import Entry, Launch, Permission, Server, hook_command, hook_launch

EXTENSION = Path(__file__).resolve().parent.parent / "pi" / "extension" / "index.js"

_LOADER = """\
// Written by `lattice install pi`, and removed by `lattice uninstall pi`.
const extension = {extension};
const command = {command};

// If lattice has been removed, Pi starts without it.
export default (pi) =>
  import(extension).then(
    (module) => module.default(pi, command),
    (error) => console.error(`lattice: ${{error.message}}`),
  );
"""


class Prior(Struct, frozen=True, omit_defaults=True):
    """What the user had that would look like ours: an empty list, say, or the text of an empty file."""

    values: Fields = {}
    empty_text: str | None = None
    empty_folder: str | None = None


class Settings(Struct, frozen=True):
    """A JSON or TOML file that is the user's. A text of None means no file; a bad one raises ValueError."""

    path: Path
    entries: list[Entry]

    @property
    def holds(self) -> str:
        names = ("hooks" if entry.name.endswith("hook") else entry.name for entry in self.entries)
        return ", ".join(dict.fromkeys(names))

    @property
    def identity(self) -> str:
        """One file may serve many projects, each in a place of its own."""
        return repr([str(self.path), *(e.place for e in self.entries if isinstance(e, Server))])

    def parse(self, text: str | None) -> Fields:
        document: Fields = self._syntax.parse(text or "")
        return document

    def installed(self, text: str | None) -> str | None:
        document = self.parse(text)
        for entry in self.entries:
            entry.add(document)
        return self._saying(text, document)

    def uninstalled(self, text: str | None, prior: Prior) -> str | None:
        document = self._without_ours(text, prior)
        if document == self.parse(text):
            return text
        _merge(document, prior.values)
        if document:
            return self._saying(text, document)
        is_commented = self._syntax is toml_text and "#" in (text or "")
        return self._saying(text, document) if is_commented else prior.empty_text

    def prior(self, text: str | None) -> Prior:
        document = self.parse(text)
        left = self._without_ours(self.installed(text), Prior())
        return Prior(_missing(document, left), None if document else text)

    def launches(self, text: str | None) -> dict[str, list[Launch]]:
        document = self.parse(text)
        return {e.name: e.launches(document) for e in self.entries if not isinstance(e, Permission)}

    def has_pasted_server(self, text: str | None) -> bool:
        return any(isinstance(entry, Server) and entry.is_pasted(self.parse(text)) for entry in self.entries)

    @property
    def _syntax(self) -> ModuleType:
        return toml_text if self.path.suffix == ".toml" else json_text

    def _without_ours(self, text: str | None, prior: Prior) -> Fields:
        document = self.parse(text)
        for entry in self.entries:
            if not (isinstance(entry, Permission) and entry.is_in(prior.values)):
                entry.remove(document)
        return document

    def _saying(self, text: str | None, document: Fields) -> str | None:
        return text if document == self.parse(text) else self._syntax.rewrite(text or "", document)


class Loader(Struct, frozen=True):
    """A Pi extension that is wholly ours. It loads the one in the package, which upgrades with lattice."""

    path: Path
    store: str | None
    holds: str = "extension"

    @property
    def identity(self) -> str:
        return str(self.path)

    def installed(self, text: str | None) -> str | None:
        if text is not None and not self._launch(text):
            raise ValueError("it is not lattice's")
        command = json.dumps(hook_command("pi", self.store))
        return _LOADER.format(extension=json.dumps(EXTENSION.as_uri()), command=command)

    def uninstalled(self, text: str | None, prior: Prior) -> str | None:
        return None if self._launch(text) else text

    def prior(self, text: str | None) -> Prior:
        return Prior()

    def launches(self, text: str | None) -> dict[str, list[Launch]]:
        return {self.holds: [launch] if (launch := self._launch(text)) else []}

    def _launch(self, text: str | None) -> Launch | None:
        found = re.search(r"^const command = (\[.*\]);", text or "", re.MULTILINE)
        return hook_launch(json.loads(found[1]), "pi") if found else None


File = Settings | Loader


def _missing(whole: Any, part: Any) -> Any:
    """What `part` lacks of `whole`."""
    if isinstance(whole, list):
        return [item for item in whole if item not in part]
    changed = {key: value for key, value in whole.items() if key not in part or part[key] != value}
    return {key: _missing(value, part[key]) if key in part else value for key, value in changed.items()}


def _merge(document: Any, values: Any) -> None:
    if isinstance(document, list) and isinstance(values, list):
        document += _missing(values, document)
    elif isinstance(document, dict) and isinstance(values, dict):
        for key, value in values.items():
            _merge(document.setdefault(key, deepcopy(value)), value)
