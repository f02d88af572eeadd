"""Brings back a `config.toml` that is gone or is no longer valid."""

from contextlib import suppress

from lattice.errors import InvalidArgument, StoreDamaged
from lattice.health.repair.report import RepairReport
from lattice.store import config
from lattice.store.repository import Repository
from lattice.sync.tracking import remembered_settings
from lattice.system.files import move_into, read_if_present, write_atomically


def mend_settings(repository: Repository, report: RepairReport) -> None:
    """Restores unusable settings from their copy, or else writes defaults with the known remotes."""
    if _are_usable(repository):
        return
    if repository.config.path.exists():
        move_into(repository.damaged_folder, repository.config.path)
    if (copy := read_if_present(repository.config.copy_path)) is not None:
        write_atomically(repository.config.path, copy)
    if _are_usable(repository):
        report.mended.append("Restored config.toml from its last valid copy.")
        return
    config.write_values(repository.path, remembered_settings(repository))
    report.lost.append(
        "The settings in config.toml. The defaults apply now: check `lattice config` before the next gc."
    )


def _are_usable(repository: Repository) -> bool:
    with suppress(InvalidArgument, StoreDamaged):
        repository.config.require()
        config.validate(config.read_values(repository.path))
        return True
    return False
