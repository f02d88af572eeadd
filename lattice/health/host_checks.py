"""`doctor`'s checks of each host in which lattice is installed."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from lattice.errors import LatticeError
from lattice.git.checkout import is_tracked
from lattice.health.checks import Check
from lattice.install import HOSTS
from lattice.install.changes import read_text
from lattice.install.entries import PORTABLE_PROGRAM, Launch, ServerEntry
from lattice.install.files import File, SettingsFile
from lattice.install.host import InstallScope
from lattice.install.hosts import installer_for
from lattice.install.projects import find_project
from lattice.store.location import find_store, global_store, resolve_store

_MENTIONS = (b"lattice hook", b'"lattice"', b"mcp_servers.lattice")


def host_checks(store_path: Path) -> list[Check]:
    """Checks each host's settings, both global and in the projects that use the store."""
    projects = _projects(store_path)
    checks = []
    for project in (*projects, None):
        for host in HOSTS:
            checks += _check_host(host, project, store_path)
    for project in projects:
        pasted = SettingsFile(project / ".mcp.json", [ServerEntry(("mcpServers",), {})])
        fix = "Paste `mcp_config` from `lattice init --json` into it."
        checks += _examine("mcp settings", [pasted], store_path, fix)
    return checks


def _projects(store: Path) -> list[Path]:
    """The store's own folder, and the project around the working directory if it uses this store."""
    folders = [] if store == global_store().resolve() else [store.parent]
    with suppress(LatticeError, OSError):
        if find_store().resolve() == store:
            folders.append(find_project(Path.cwd()))
    return [folder for folder in dict.fromkeys(folders) if folder != Path.home().resolve()]


def _check_host(host: str, project: Path | None, store: Path) -> list[Check]:
    """Checks one host's settings for `project`, or its global settings if that is None."""
    name = host if project else f"{host} (global)"
    installer = installer_for(host)
    files = installer.files(InstallScope(project=project))
    fix = f"Run `lattice install {host}{'' if project else ' --global'}`."
    checks = _examine(name, files, store if project else None, fix)
    if len(checks) == len(files) and all(check.ok for check in checks):
        for finding in installer.diagnose(files[-1], project, fix):
            checks.append(Check(f"{name} {finding.topic}".strip(), finding.ok, finding.detail, finding.fix))
    elif len(checks) == 1 and checks[0].ok:  # By choice, or because `git clean` took the hooks.
        checks = [Check(name, True, f"{checks[0].detail}, but no hooks in {files[-1].path} to save sessions")]
    return checks


def _examine(name: str, files: list[File], store: Path | None, fix: str) -> list[Check]:
    """A check for each file. The last holds the hooks; without those, only files that have lattice count."""
    found: list[tuple[File, dict[str, list[Launch]]]] = []
    for file in files:
        try:
            found.append((file, file.launches(read_text(file.path))))
        except (ValueError, OSError, RecursionError) as error:
            if any(_mentions_lattice(each.path) for each in files):
                return [Check(name, False, f"{file.path} cannot be read: {error}", "Correct that file.")]
            return []
    _, hooks = found[-1]
    if not any(hooks.values()):
        found = [(file, launches) for file, launches in found if any(launches.values())]
    return [_check(name, file, launches, store, fix) for file, launches in found]


def _mentions_lattice(path: Path) -> bool:
    with suppress(OSError):
        data = path.read_bytes()
        return any(mention in data for mention in _MENTIONS)
    return False


def _check(
    name: str, file: File, launches: Mapping[str, list[Launch]], store: Path | None, fix: str
) -> Check:
    if fault := next(_faults(launches, store), None):
        return Check(name, False, f"in {file.path}, {fault}", fix)
    programs = {launch.program for found in launches.values() for launch in found}
    if any(Path(program).is_absolute() for program in programs) and is_tracked(file.path):
        return Check(name, False, f"git tracks {file.path}, which names paths on this machine", fix)
    return Check(name, True, f"{file.holds} in {file.path}")


def _faults(launches: Mapping[str, list[Launch]], store: Path | None) -> Iterator[str]:
    """Yields what is wrong with how lattice is started. With no `store`, any store that exists will do."""
    for entry, found in launches.items():
        if not found:
            yield f"the {entry} is missing"
        for launch in found:
            program, named = launch.program, launch.store
            if not shutil.which(program):
                cause = "is not on the PATH" if program == PORTABLE_PROGRAM else "does not exist"
                yield f"the {entry} runs {program}, which {cause}"
            if named and not resolve_store(Path(named)).is_dir():
                yield f"the {entry} names the store {named}, which does not exist"
            if named and store and resolve_store(Path(named)) != store:
                yield f"the {entry} names another store, {named}"
