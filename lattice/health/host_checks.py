"""`doctor`'s checks of each host in which lattice is installed."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from lattice.errors import LatticeError
from lattice.git.checkout import is_tracked
from lattice.health.checks import Check
from lattice.install import HOSTS, codex_trust, pi_settings
from lattice.install.changes import read_text
from lattice.install.entries import PORTABLE_PROGRAM, Launch, ServerEntry
from lattice.install.files import EXTENSION, File, Loader, SettingsFile
from lattice.install.hosts import CODEX_TRUST, InstallScope, files_of
from lattice.install.projects import find_project
from lattice.store.location import find_store, global_store, resolve_store

_MENTIONS = (b"lattice hook", b'"lattice"', b"mcp_servers.lattice")


def host_checks(store_path: Path) -> list[Check]:
    projects = _projects(store_path)
    checks = [c for project in (*projects, None) for host in HOSTS for c in _host(host, project, store_path)]
    for project in projects:
        pasted = SettingsFile(project / ".mcp.json", [ServerEntry(("mcpServers",), {})])
        checks += _examine("mcp settings", [pasted], store_path, "Paste what `lattice init` prints into it.")
    return checks


def _projects(store: Path) -> list[Path]:
    """The store's own folder, and the project around the working directory if it uses this store."""
    folders = [] if store == global_store().resolve() else [store.parent]
    with suppress(LatticeError, OSError):
        if find_store().resolve() == store:
            folders.append(find_project(Path.cwd()))
    return [folder for folder in dict.fromkeys(folders) if folder != Path.home().resolve()]


def _host(host: str, project: Path | None, store: Path) -> list[Check]:
    name, files = host if project else f"{host} (global)", files_of(host, InstallScope(project=project))
    fix = f"Run `lattice install {host}{'' if project else ' --global'}`."
    checks = _examine(name, files, store if project else None, fix)
    if len(checks) == len(files) and all(check.ok for check in checks):
        checks += _obstacles(host, name, files[-1], project, fix)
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
    """With no `store`, any that exists will do."""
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


def _obstacles(host: str, name: str, file: File, project: Path | None, fix: str) -> Iterator[Check]:
    """What keeps hooks that are set up correctly from running."""
    text = read_text(file.path) or ""
    if isinstance(file, Loader):
        if EXTENSION.as_uri() not in text:
            yield Check(name, False, f"{file.path} loads another installation of lattice", fix)
        yield from _pi_settings(name, project or Path.cwd())
    elif host == "codex":
        fault = codex_trust.fault(file, file.parse(text))
        yield Check(f"{name} trust", not fault, fault or "Codex trusts the hooks", fault and CODEX_TRUST)
    elif file.parse(text).get("disableAllHooks"):
        yield Check(name, False, f"{file.path} turns every hook off", "Remove `disableAllHooks` from it.")


def _pi_settings(name: str, folder: Path) -> Iterator[Check]:
    try:
        pi_settings.read_settings(folder)
    except pi_settings.BadConfig as error:
        yield Check(name, False, error.message.removesuffix("."), error.hint)
