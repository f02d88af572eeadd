"""Plans an installation or its removal in full, so that a refusal changes nothing, then carries it out."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from lattice.errors import InvalidArgument, StoreNotFound
from lattice.git.checkout import in_main_checkout, is_tracked
from lattice.install import HOSTS
from lattice.install.changes import Change, read_text, refusing
from lattice.install.claude import AbandonedServers
from lattice.install.entries import PORTABLE_PROGRAM, SERVER
from lattice.install.files import File, SettingsFile
from lattice.install.host import Host, InstallScope
from lattice.install.hosts import installer_for
from lattice.install.ignore_rules import IgnoreRule, exclude_rule, gitignore_rule
from lattice.install.mcp_settings import SERVER_NAME, STORE_VARIABLE
from lattice.install.projects import checkouts_of, find_project, is_home
from lattice.store import config, location
from lattice.store.folders import note_project
from lattice.system.files import expanded, read_if_present


class InstallPlan(Struct, frozen=True, kw_only=True):
    """The edits to a host's settings, and the ignore rules that keep those files out of git."""

    changes: list[Change]
    rules_to_add: list[IgnoreRule] = []
    rules_to_remove: list[IgnoreRule] = []
    store: Path | None = None
    creates_store: bool = False
    serves_one_store: bool = False
    next_steps: list[str] = []

    def carry_out(self) -> None:
        """Creates the store if need be, and makes the edits."""
        if self.store:
            if self.creates_store:
                location.create_store(self.store)
            note_project(self.store)
        # A file is hidden from git for as long as it may hold this machine's paths.
        for rule in self.rules_to_add:
            rule.add()
        for change in self.changes:
            change.apply()
        for rule in self.rules_to_remove:
            rule.remove()


def plan_install(
    host: str,
    *,
    everywhere: bool = False,
    store: Path | None = None,
    receipts: bool = True,
    sync: bool = False,
) -> InstallPlan:
    """Plans to install in the project around the working directory, or `everywhere`.

    The plan includes making a store if there is none.
    """
    installer = installer_for(host)
    project = None if everywhere else _current_project(installer)
    named = store or os.environ.get(STORE_VARIABLE)
    path = location.resolve_store(Path(named)) if named else _usual_store(project)
    creates_store = not named and not path.exists()
    settings = config.validate({}) if creates_store else _settings(path)
    is_nearest = project is not None and path == location.nearest_store(project)
    scope = InstallScope(
        project=project,
        store=path,
        names_store=bool(named) and not is_nearest,
        roots=[str(path.parent / expanded(root)) for root in settings.sources.roots],
        receipts=receipts,
        sync=sync,
    )
    if store is None and any(file.portable for file in installer.files(scope)):
        scope = replace(scope, names_store=False)  # The hooks and the server inherit LATTICE_DIR instead.
    files = _in_every_checkout(installer.files, scope)
    for file in files:
        _refuse_to_share_paths(file, scope)
    changes = [_install_in(file) for file in files]
    removals = [_uninstall_from(file) for file in _in_every_checkout(installer.unused_files, scope)]
    return InstallPlan(
        changes=changes + [change for change in removals if change.action != "keep"],
        rules_to_add=[rule for file in files if (rule := _rule_that_hides(file, project))],
        store=path,
        creates_store=creates_store,
        serves_one_store=bool(named or project),
        next_steps=_next_steps(host, scope, files, has_remote=bool(settings.remotes)),
    )


def plan_uninstall(host: str, *, everywhere: bool = False) -> InstallPlan:
    """Plans to remove what `install` added. The hooks go first, and the store stays."""
    installer = installer_for(host)
    project = None if everywhere else _current_project(installer)
    scope = InstallScope(project=project)
    files = _in_every_checkout(installer.files, scope)[::-1]
    if not any(map(_has_hooks, files)) and _keeps_a_server(files):
        # Without hooks, a permission may belong to a server that the user pasted from `init`.
        files = [file for file in files if SERVER in file.holds]
    files += _in_every_checkout(installer.unused_files, scope)
    rules = [rule for file in files if (rule := exclude_rule(file.path))]
    if project:
        rules += [gitignore_rule(f.path, project) for f in files if f.path.is_relative_to(project)]
    return InstallPlan(changes=list(map(_uninstall_from, files)), rules_to_remove=rules)


def restore_claude_server(project: Path) -> bool:
    """Registers the server for a project that has our hooks but no server, and says whether it did.

    Claude Code lists a project's servers under the folder's path, so a move leaves them behind.
    """
    server, hooks = installer_for("claude").files(InstallScope(project=project))
    global_server, _ = installer_for("claude").files(InstallScope(project=None))
    launches = [launch for found in hooks.launches(_text_if_ours(hooks)).values() for launch in found]
    is_pasted = SERVER_NAME.encode() in (read_if_present(project / ".mcp.json") or b"")
    if not launches or is_pasted or server.portable or _has_server(server) or _has_server(global_server):
        return False
    named = Path(launches[0].store) if launches[0].store else None
    scope = InstallScope(project=project, store=named, names_store=named is not None and named.exists())
    server, _ = installer_for("claude").files(scope)
    assert isinstance(server, SettingsFile)
    # Only `install` and `uninstall` clear away other folders' servers: a drive may just be unplugged.
    entries = [entry for entry in server.entries if not isinstance(entry, AbandonedServers)]
    _install_in(replace(server, entries=entries)).apply()
    return True


def _current_project(installer: Host) -> Path | None:
    """Returns the project around the working directory, or None if its settings are the global ones."""
    project = find_project(Path.cwd())
    return None if installer.shares_global_settings(project) else project


def _next_steps(host: str, scope: InstallScope, files: Iterable[File], *, has_remote: bool) -> list[str]:
    """Returns what the user still has to do after installing."""
    steps = [f"Restart {HOSTS[host]} if it is running.", *installer_for(host).trust_steps(scope)]
    if scope.sync and not has_remote:
        steps.append("Give sync somewhere to go: `lattice remote add origin URL`.")
    if scope.project and is_home(scope.project):
        steps.append(
            f"This is for your home folder. For every project, run `lattice install {host} --global`."
        )
    steps += [
        f"Keep `{PORTABLE_PROGRAM}` on your PATH: git shares {file.path}, so it names no local path."
        for file in files
        if file.portable
    ]
    return steps


def _in_every_checkout(list_files: Callable[[InstallScope], list[File]], scope: InstallScope) -> list[File]:
    """Lists the files of the project and its worktrees, except those that git tracks in another worktree."""
    if scope.project is None:
        return list_files(scope)
    files: dict[Path, File] = {}
    for folder in checkouts_of(scope.project):
        is_other_worktree = folder not in (scope.project, in_main_checkout(scope.project))
        for file in list_files(replace(scope, project=folder)):
            if not (is_other_worktree and is_tracked(file.path)):
                files.setdefault(file.path.resolve(), file)
    return list(files.values())


def _refuse_to_share_paths(file: File, scope: InstallScope) -> None:
    """Raises if a file that git shares would have to name a path on this machine.

    Most entries have a portable form. A named store, Pi's loader and a project's path have none.
    """
    is_under_project_path = isinstance(file, SettingsFile) and AbandonedServers() in file.entries
    if file.portable and scope.names_store:
        raise InvalidArgument(
            f"Git shares {file.path}, so it cannot name the store {scope.store}.",
            f"Install without --store, and set {STORE_VARIABLE} in your shell.",
        )
    if (is_under_project_path or not file.portable) and is_tracked(file.path):
        raise InvalidArgument(
            f"Git tracks {file.path}, so it cannot name paths on this machine.",
            "Nothing was changed. Stop tracking it, with `git rm --cached`, and run the command again.",
        )


def _rule_that_hides(file: File, project: Path | None) -> IgnoreRule | None:
    """Returns the ignore rule that keeps `file` out of git, if it needs one.

    Outside a project, only a file that lattice creates is hidden: the others are the user's business.
    """
    in_project = project is not None and any(file.path.is_relative_to(f) for f in checkouts_of(project))
    if file.portable or (not in_project and file.path.exists()):
        return None
    rule = exclude_rule(file.path)
    if rule is None and project and in_project and not is_home(project) and file.path.is_relative_to(project):
        return gitignore_rule(file.path, project)
    return rule


def _usual_store(project: Path | None) -> Path:
    """Returns the store to use when none is named. It may not exist yet."""
    if project is None:
        return location.global_store()
    try:
        return location.find_store()
    except StoreNotFound:
        return in_main_checkout(project) / location.STORE_NAME


def _settings(store: Path) -> config.Settings:
    location.check_store(store)
    return config.validate(config.read_values(store))


def _text_if_ours(file: File) -> str | None:
    """Returns the file's text if it mentions lattice, so that a fault elsewhere cannot stop `uninstall`."""
    is_mentioned = SERVER_NAME.encode() in (read_if_present(file.path) or b"")
    return read_text(file.path) if is_mentioned else None


def _has_hooks(file: File) -> bool:
    with refusing(file.path):
        return any(found for name, found in file.launches(_text_if_ours(file)).items() if name != SERVER)


def _has_server(file: File) -> bool:
    with refusing(file.path):
        return bool(file.launches(_text_if_ours(file)).get(SERVER))


def _keeps_a_server(files: Iterable[File]) -> bool:
    """Returns whether a server entry that the user wrote would remain after uninstalling."""
    return any(file.launches(_uninstall_from(file).after).get(SERVER) for file in files)


def _install_in(file: File) -> Change:
    with refusing(file.path):
        text = read_text(file.path)
        change = Change(file.path, file.holds, text, file.installed(text))
    change.check()
    return change


def _uninstall_from(file: File) -> Change:
    with refusing(file.path):
        text = _text_if_ours(file)
        change = Change(file.path, file.holds, text, file.uninstalled(text))
    change.check()
    return change
