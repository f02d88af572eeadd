"""`verify`: rehashes everything, and repairs nothing."""

from collections.abc import Iterator

from msgspec import Struct

from lattice import clock
from lattice.errors import StoreDamaged
from lattice.health.derived import REINDEX, DerivedCheck
from lattice.health.sources import changed_sources
from lattice.history.integrity.snapshots import Checker
from lattice.history.problems import RESTORE, Problem
from lattice.store import refs
from lattice.store.repository import Repository
from lattice.store.snapshots import Commit, walk


class Verification(Struct, kw_only=True):
    """`notes` tell of things that are no damage, such as an index made by an older lattice."""

    ok: bool = True
    problems: list[Problem] = []
    notes: list[str] = []
    snapshots: int = 0


def verify(repository: Repository, *, sources: bool) -> Verification:
    """Takes no lock. If a removal or a repack ran meanwhile, what seemed lost is looked at again."""
    for _ in range(3):
        repository.close()
        before = _surroundings(repository)
        report = _verify(repository, sources)
        if report.ok or _surroundings(repository) == before:
            break
    return report


def _surroundings(repository: Repository) -> object:
    return repository.refs.get(refs.REMOVALS), sorted((repository.path / "objects" / "pack").glob("*.idx"))


def _verify(repository: Repository, sources: bool) -> Verification:
    commits, problems = _history(repository)
    report = Verification(snapshots=len(commits), problems=problems)
    checker = Checker(repository.objects)
    for done, commit in enumerate(commits):
        repository.progress("Verifying snapshots", done, len(commits))
        checker.check_snapshot(commit)
    report.problems += [*checker.problems, *_pending(repository)]
    if commits and not report.problems:
        head = repository.contents(commits[0])
        derived = DerivedCheck(head, repository.progress)
        report.problems += derived.problems
        if derived.stale:
            report.notes.append(f"Derived data is stale: an older lattice made it. {REINDEX}")
        if sources:
            forgotten = repository.erasures().forgotten_conversations
            report.problems += changed_sources(head, forgotten, clock.host(), repository.progress)
    report.problems += _packs(repository)
    report.ok = not report.problems
    return report


def _history(repository: Repository) -> tuple[list[Commit], list[Problem]]:
    """The snapshots as far back as they can be read, and what stopped that or the reading of a ledger."""
    commits: list[Commit] = []
    try:
        repository.refs.require()
        commits.extend(walk(repository.objects, repository.refs.get(refs.MAIN)))
        repository.tags()
        repository.removals()
    except StoreDamaged as error:
        return commits, [_problem(error)]
    return commits, []


def _problem(error: StoreDamaged, place: str = "") -> Problem:
    hint = RESTORE if error.object else error.hint or RESTORE
    return Problem("damaged", error.object.decode() if error.object else place, hint, error.message)


def _packs(repository: Repository) -> Iterator[Problem]:
    """A flipped bit may fall where no snapshot looks, and plain git would still mind."""
    objects = repository.objects
    damaged = [*objects.unreadable_packs, *(pack.path for pack in objects.packs if not pack.is_intact())]
    hint = (
        "If nothing else is listed, no content is lost and `lattice gc` mends it; else mend the rest first."
    )
    return (Problem("damaged", str(path), hint, "the pack does not match its checksum") for path in damaged)


def _pending(repository: Repository) -> Iterator[Problem]:
    pending = repository.pending
    for name in pending.observation_ids():
        path = pending.observation_folder / name
        try:
            observation = pending.observation(name)
            if observation and pending.artifact(observation.artifact) is None and path.exists():
                detail = "the pending entry has lost its artifact"
                yield Problem("missing", str(path), "Delete that file.", detail)
        except StoreDamaged as error:
            yield _problem(error, str(path))
