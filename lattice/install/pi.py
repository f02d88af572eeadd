"""Pi's settings: one small extension file, which loads the extension that ships with lattice."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from lattice.git.checkout import is_tracked
from lattice.install import pi_settings
from lattice.install.changes import read_text
from lattice.install.entries import Launch, hook_command, hook_launch
from lattice.install.files import File
from lattice.install.host import Finding, Host, InstallScope, settings_folder

_LOADER_NAME = "lattice.js"
_SPARE_LOADER_NAME = "lattice.local.js"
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


class Loader(Struct, frozen=True):
    """A Pi extension file that lattice owns. It loads the packaged extension, which upgrades with lattice."""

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


class Pi(Host):
    """Installs lattice in Pi."""

    def files(self, scope: InstallScope) -> list[File]:
        """A loader names paths on this machine, so it takes a spare name if git tracks the usual name."""
        usual = _loader(_LOADER_NAME, scope)
        return [_loader(_SPARE_LOADER_NAME, scope) if is_tracked(usual.path) else usual]

    def alternative_files(self, scope: InstallScope) -> list[File]:
        return [_loader(name, scope) for name in (_LOADER_NAME, _SPARE_LOADER_NAME)]

    def diagnose(self, hooks_file: File, project: Path | None, reinstall: str) -> Iterator[Finding]:
        if EXTENSION.as_uri() not in (read_text(hooks_file.path) or ""):
            yield Finding(detail=f"{hooks_file.path} loads another installation of lattice", fix=reinstall)
        try:
            pi_settings.read_settings(project or Path.cwd())
        except pi_settings.BadConfig as error:
            yield Finding(detail=error.message.removesuffix("."), fix=error.hint)

    def trust_steps(self, scope: InstallScope) -> list[str]:
        return ["Trust this project when Pi asks, or it ignores .pi/."] if scope.project else []


def _loader(name: str, scope: InstallScope) -> Loader:
    folder = scope.project / ".pi" if scope.project else settings_folder("PI_CODING_AGENT_DIR", ".pi/agent")
    command = hook_command("pi", scope.named_store, receipts=scope.receipts, sync=scope.sync, portable=False)
    return Loader(folder / "extensions" / name, command, for_project=scope.project is not None)
