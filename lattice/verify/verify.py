"""`verify`: rehashes everything, and repairs nothing."""

import os
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from lattice.errors import StoreDamaged
from lattice.git import refs
from lattice.git.refs import REPAIR
from lattice.store.git_files import broken_git_files
from lattice.store.pending import DamagedFile
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, walk
from lattice.store.strays import commits_on_disk
from lattice.system import clock
from lattice.system.files import list_names
from lattice.verify.derived import DerivedCheck
from lattice.verify.problems import Problem
from lattice.verify.snapshots import SnapshotChecker
from lattice.verify.sources import changed_sources
from lattice.verify.writers import despite_writers


class Verification(Struct, kw_only=True):
    """What `verify` found. `notes` tell of things that are no damage, such as a stale index."""

    ok: bool = True
    problems: list[Problem] = []
    notes: list[str] = []
    snapshots: int = 0
    is_stale: bool = False


def verify(repository: Repository, *, sources: bool) -> Verification:
    """Checks the whole store, and with `sources` this host's logs too. Writers may run meanwhile."""
    return despite_writers(repository, lambda: verify_once(repository, sources=sources))


def verify_once(repository: Repository, *, sources: bool) -> Verification:
    """Checks the store in one pass, for a caller that holds the writer's lock or retries by itself."""
    commits, problems = _history(repository)
    report = Verification(snapshots=len(commits), problems=problems or list(_lost_commits(repository)))
    checker = SnapshotChecker(repository.objects)
    for done, commit in enumerate(commits):
        repository.progress("Verifying snapshots", done, len(commits))
        checker.check_snapshot(commit)
    report.problems += checker.problems
    if commits and not report.problems:
        head = repository.contents(commits[0])
        derived = DerivedCheck(head, repository.progress)
        report.problems += derived.problems
        if derived.stale:
            report.is_stale = True
            report.notes.append("Derived data is stale: an older lattice made it. The next `add` renews it.")
        if sources:
            forgotten = repository.erasures().forgotten_conversations
            report.problems += changed_sources(head, forgotten, clock.hostname(), repository.progress)
    report.problems += [*_damaged_packs(repository), *_damaged_small_files(repository)]
    if repository.pending.set_aside.files():
        report.notes.append(f"Damaged pending files were set aside in {repository.pending.set_aside.folder}.")
    report.ok = not report.problems
    return report


def _history(repository: Repository) -> tuple[list[Commit], list[Problem]]:
    """Returns the snapshots as far back as they can be read, and the problems in reading the refs."""
    commits: list[Commit] = []
    problems = []
    for read in (
        repository.require_history,
        lambda: commits.extend(walk(repository.objects, repository.refs.get(refs.MAIN))),
        repository.tags,
        repository.removals,
    ):
        try:
            read()
        except StoreDamaged as error:
            place = error.object.decode() if error.object else str(repository.refs.packed_file)
            problems.append(Problem("damaged", place, REPAIR, error.message))
    return commits, problems


def _lost_commits(repository: Repository) -> Iterator[Problem]:
    """Finds the commits that a ref once led to. They show that both records of the refs were wound back."""
    if repository.sweep_marker.exists():  # An interrupted removal has yet to delete the old commits.
        return
    unpublished = map(os.fsencode, list_names(repository.unpublished_folder))
    tips = [*unpublished, *repository.refs.own().values(), *repository.refs.others().values()]
    for name in commits_on_disk(repository.objects).ahead_of(tips):
        yield Problem(
            "damaged", name.decode(), REPAIR, "no ref leads to this commit, so its changes are hidden"
        )


def _damaged_packs(repository: Repository) -> Iterator[Problem]:
    """Checks each pack's checksum. A flipped bit may fall where no snapshot looks, and git would mind."""
    objects = repository.objects
    damaged = [*objects.unreadable_packs, *(pack.path for pack in objects.packs if not pack.is_intact())]
    return (Problem("damaged", str(path), REPAIR, "the pack does not match its checksum") for path in damaged)


def _damaged_small_files(repository: Repository) -> Iterator[Problem]:
    """Checks git's own files, such as `HEAD`, and the pending observations."""
    for path in (*broken_git_files(repository.path), *repository.refs.broken_loose_files()):
        yield Problem("damaged", str(path), REPAIR, f"git cannot use the store without a sound {path.name}")
    for file in pending_damage(repository):
        yield Problem("damaged", str(file.path), REPAIR, f"the pending file {file.reason}")


def pending_damage(repository: Repository) -> list[DamagedFile]:
    """Returns the damaged files in `pending/`. An artifact that the head holds is not missing."""

    def is_stored(artifact: str) -> bool:
        with suppress(StoreDamaged):
            return repository.contents(repository.head()).artifacts.get(artifact) is not None
        return False

    return repository.pending.problems(is_stored)
