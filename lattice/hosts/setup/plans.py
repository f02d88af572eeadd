"""Plans an installation or its removal in full, so that a refusal changes nothing, then carries it out."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lattice.api import Store
from lattice.errors import StoreNotFound
from lattice.hosts.mcp_settings import STORE_VARIABLE
from lattice.hosts.setup.changes import Change, empty_folder_above, read_text, refusing
from lattice.hosts.setup.entries import SERVER
from lattice.hosts.setup.files import File, Prior, Settings
from lattice.hosts.setup.hosts import Scope, files_of, next_steps, project_for
from lattice.store import location
from lattice.store.location import expanded
from objects_format.ids import content_id


class Plan(Struct, frozen=True, kw_only=True):
    """`notes` are lattice's own records of what the user had, for `uninstall`."""

    changes: list[Change]
    notes: list[Change]
    store: Path | None = None
    creates_store: bool = False
    names_store: bool = False
    next_steps: list[str] = []

    def carry_out(self) -> None:
        if self.store and self.creates_store:
            Store.create(self.store).close()
        # A note is written before the edit that it undoes, and deleted only after it has been used.
        written = [note for note in self.notes if note.after is not None]
        for change in (*written, *self.changes, *(note for note in self.notes if note.after is None)):
            change.apply()


def plan_install(host: str, *, everywhere: bool = False, store: Path | None = None) -> Plan:
    """For the project around the working directory, or `everywhere`. A store is made if there is none."""
    project = None if everywhere else project_for(host)
    named = store or os.environ.get(STORE_VARIABLE)
    path = location.resolve_store(Path(named)) if named else _usual_store(project)
    creates_store = not named and not path.exists()
    scope = Scope(project, path if named or project else None, [] if creates_store else _roots(path))
    files = files_of(host, scope)
    is_first = not any(map(_has_hooks, files))
    steps = [_install_in(file, is_first) for file in files]
    return Plan(
        changes=[change for change, _ in steps],
        notes=[note for _, note in steps],
        store=path,
        creates_store=creates_store,
        names_store=scope.store is not None,
        next_steps=next_steps(host, scope),
    )


def plan_uninstall(host: str, *, everywhere: bool = False) -> Plan:
    scope = Scope(None if everywhere else project_for(host))
    files = files_of(host, scope)[::-1]
    if not any(map(_has_hooks, files)) and any(map(_has_pasted_server, files)):
        return Plan(changes=list(map(_kept, files)), notes=[])
    steps = [_uninstall_from(file) for file in files]
    return Plan(changes=[change for change, _ in steps], notes=[note for _, note in steps])


def _usual_store(project: Path | None) -> Path:
    if project is None:
        return location.global_store()
    try:
        return location.find_store()
    except StoreNotFound:
        return (location.main_checkout(project) or project) / location.STORE_NAME


def _roots(path: Path) -> list[str]:
    with Store(path) as store:
        return [str(path.parent / expanded(root)) for root in store.config()["sources.roots"]]


def _has_hooks(file: File) -> bool:
    """A server alone may be one that the user pasted from `init`, and that is theirs to keep."""
    with refusing(file.path):
        return any(found for name, found in file.launches(read_text(file.path)).items() if name != SERVER)


def _has_pasted_server(file: File) -> bool:
    with refusing(file.path):
        return isinstance(file, Settings) and file.has_pasted_server(read_text(file.path))


def _kept(file: File) -> Change:
    text = read_text(file.path)
    return Change(file.path, file.holds, text, text)


def _install_in(file: File, is_first: bool) -> tuple[Change, Change]:
    with refusing(file.path):
        text = read_text(file.path)
        change = Change(file.path, file.holds, text, file.installed(text))
        if is_first:
            prior = replace(file.prior(text), empty_folder=empty_folder_above(file.path))
        else:
            prior = _recall(file)
    change.check()
    return change, _note(file, prior)


def _uninstall_from(file: File) -> tuple[Change, Change]:
    with refusing(file.path):
        text, prior = read_text(file.path), _recall(file)
        change = Change(file.path, file.holds, text, file.uninstalled(text, prior), prior.empty_folder)
    change.check()
    return change, _note(file, Prior())


def _note(file: File, prior: Prior) -> Change:
    path = _note_path(file)
    text = None if prior == Prior() else msgspec.json.encode(prior).decode()
    return Change(path, "note", read_text(path), text)


def _recall(file: File) -> Prior:
    try:
        return msgspec.json.decode(read_text(_note_path(file)) or "{}", type=Prior)
    except ValueError:
        return Prior()


def _note_path(file: File) -> Path:
    """Not in the store: one that came from a stranger must have no say in the user's settings."""
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    return state / "lattice" / f"{content_id(os.fsencode(file.identity))[:16]}.json"
