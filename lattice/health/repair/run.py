"""The steps of a repair, from git's own files up to the search cache."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lattice.cache.folder import discard
from lattice.commit.reindex import reindex
from lattice.commit.transaction import commit_pending
from lattice.git.pack_mending import index_again, set_aside, unindexed_packs
from lattice.health.repair.clues import Clues, read_clues
from lattice.health.repair.gaps import GapFiller, has_gaps
from lattice.health.repair.report import RepairReport
from lattice.health.repair.settings import mend_settings
from lattice.removal.unreachable import recover_unreachable
from lattice.store import location
from lattice.store.git_files import mend_git_files
from lattice.store.repository import Repository
from lattice.sync.damage import DamageScan
from lattice.sync.restoring import restore_refs
from lattice.verify.verify import pending_damage, verify_once


def repair(
    repository: Repository, *, dry_run: bool = False, lock_timeout: float | None = None
) -> RepairReport:
    """Mends the store, and reports what was mended and what is lost. Takes the writer's lock.

    A dry run is a real one on a throwaway copy, so it says the same.
    """
    if not location.is_own(repository.path):
        location.check_store(repository.path)  # Says why it is refused. Only `init` adopts a store.
    report = RepairReport(dry_run=dry_run)
    clues = read_clues(repository)
    if dry_run:
        with _throwaway_copy(repository) as copy:
            _repair(copy, clues, report)
        return report
    with repository.write_lock(lock_timeout):
        _repair(repository, clues, report)
    if report.mended and repository.damaged_folder.exists():
        report.notes.append(f"Damaged files are kept in {repository.damaged_folder}.")
    return report


def _repair(repository: Repository, clues: Clues, report: RepairReport) -> None:
    """Runs the steps in order. Each relies on what the earlier ones have mended."""
    for path in mend_git_files(repository.path, repository.damaged_folder):
        report.mended.append(f"Made git's {path.relative_to(repository.path).as_posix()} again.")
    mend_settings(repository, report)
    _mend_packs(repository, report)
    if restore_refs(repository):
        report.mended.append("Restored the refs.")
    if has_gaps(repository):
        GapFiller(repository, clues, report).run()
    if recover_unreachable(repository):
        report.mended.append("Took back into history what no ref led to.")
    repository.refs.create()
    repository.refs.save_copy()
    _mend_pending(repository, report)
    _mend_derived(repository, report)
    if report.mended or report.lost:
        discard(repository)


def _mend_packs(repository: Repository, report: RepairReport) -> None:
    """Rebuilds the indexes of sound packs, and sets damaged files aside after saving what is readable."""
    objects = repository.objects
    suspect = [*DamageScan(repository, thorough=True).damaged_files(), *unindexed_packs(objects)]
    indexed = index_again(objects, suspect)
    report.mended += (f"Made the index of {path.name} again." for path in indexed)
    damaged = [path for path in suspect if path not in indexed]
    set_aside(objects, damaged, repository.damaged_folder)
    report.mended += (f"Set {path.name} aside, and kept what could be read of it." for path in damaged)


def _mend_pending(repository: Repository, report: RepairReport) -> None:
    """Sets damaged pending files aside, and commits the rest."""
    damaged = pending_damage(repository)
    if not damaged:
        return
    already_lost = repository.pending.set_aside.observations()
    commit_pending(repository)
    report.mended += (f"Set the pending file {file.path.name} aside: it {file.reason}." for file in damaged)
    for path, observation in repository.pending.set_aside.observations().items():
        if path not in already_lost:
            report.lost.append(f"The output of the tool result {observation.id}.")


def _mend_derived(repository: Repository, report: RepairReport) -> None:
    """Derives the index and the summary tree again if needed, and reports what is still wrong.

    It ends with a full check, so that no repair is called complete while `verify` would fail.
    """
    checked = verify_once(repository, sources=False)
    has_wrong_index = any(problem.kind == "derived" for problem in checked.problems)
    if (checked.is_stale or has_wrong_index) and reindex(repository):
        report.mended.append("Derived the index and the summary tree again.")
        checked = verify_once(repository, sources=False)
    report.lost += (f"Could not be mended: {problem.detail}." for problem in checked.problems)


@contextmanager
def _throwaway_copy(repository: Repository) -> Iterator[Repository]:
    """Yields a temporary copy of the store.

    Packs are linked, not copied: a repair replaces or moves them, and never writes into one.
    """

    def copy_or_link(source: str, target: str) -> None:
        if source.endswith(".pack") and sys.platform != "win32":  # There, links are a privilege.
            Path(target).symlink_to(source)
        else:
            shutil.copyfile(source, target)

    with TemporaryDirectory() as folder:
        path = Path(folder, repository.path.name)
        left_out = shutil.ignore_patterns(repository.cache_folder.name, "tmp_*")
        shutil.copytree(repository.path, path, ignore=left_out, copy_function=copy_or_link)
        for copied in (path, *path.rglob("*/")):  # The store may be a read-only backup.
            copied.chmod(0o700)
        with closing(Repository(path, repository.progress, damaged=True)) as copy:
            yield copy
