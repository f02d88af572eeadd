"""Repacks the store when that pays, storing old versions as deltas. It removes no object.

A repack holds `repack.flock` throughout, and the writer's lock only to swap the packs, so hooks carry on
meanwhile. Writers then leave temporary files and small packs alone. A removal stops it, by `no_repack`.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from lattice.commit.warnings import warn
from lattice.errors import LatticeError, StoreBusy, StoreDamaged
from lattice.git.pack_writer import PackWriter
from lattice.git.packs import PackFile
from lattice.git.refs import MAIN, ObjectId
from lattice.git.repack import copy_with_deltas, files_of, remove_git_summaries
from lattice.store.repository import Repository
from lattice.store.snapshots import read_commit, walk
from lattice.system import clock
from lattice.system.files import read_if_present, remove_file, sync_directory, write_atomically
from lattice.system.lock import locked
from objects_format import codec
from objects_format.errors import FormatError

if TYPE_CHECKING:
    from lattice.git.superseded import DeltaPlan

# A repack is due when the packs have grown by this share, by this many bytes and by this many snapshots.
GROWTH = 1 / 6
MIN_GROWTH_BYTES = 1 << 20
MIN_SNAPSHOTS = 50

_MIN_SAVING = 1 / 25
"""The share of the packs that must come free for them to be rewritten."""
_RETRY_MILLISECONDS = 3_600_000
_STEPS_PER_CHECK = 64
_DELETE_ATTEMPTS = 5
_PAUSE_SECONDS = 0.25

Turn = Callable[[], AbstractContextManager[None]]
"""Holds the writer's lock, or raises `StoreBusy`."""


class _Note(Struct, frozen=True):
    """The last repack: the newest commit that it covered, and the bytes of packs that it left.

    `started` is the time of a later attempt, which is still running or has failed.
    """

    head: str = ""
    size: int = 0
    started: int = 0


def repack_if_due(repository: Repository, *, in_background: bool) -> None:
    """Repacks after a write, here or in a process of its own. The write is safe whatever happens."""
    if not claim_repack(repository):
        return
    with warning_of_failure(repository):
        if in_background:
            from lattice.system.background import start_in_background

            start_in_background(repository.path, "repack", "--background")
        else:
            repack_beside_writers(repository)


@contextmanager
def warning_of_failure(repository: Repository) -> Iterator[None]:
    """Keeps a repack's failure for `status` to show. Giving way to another command is none."""
    try:
        with suppress(StoreBusy):
            yield
    except (OSError, LatticeError) as error:
        warn(repository, f"The store could not be repacked: {error}")


def claim_repack(repository: Repository) -> bool:
    """Returns whether a repack is due, and if so notes that the caller starts it. It is quick."""
    with suppress(OSError, LatticeError):  # On a full disk or a damaged store, none is due.
        note = _read_note(repository)
        if _has_grown(repository, note) and repository.settings().repack.auto:
            _write_note(repository, replace(note, started=clock.now()))
            return True
    return False


def _has_grown(repository: Repository, note: _Note) -> bool:
    if 0 <= clock.now() - note.started < _RETRY_MILLISECONDS:
        return False
    if _size(repository.objects.packs) - note.size < max(MIN_GROWTH_BYTES, GROWTH * note.size):
        return False
    recent = islice(walk(repository.objects, repository.refs.get(MAIN)), MIN_SNAPSHOTS)
    return sum(commit.name.decode() != note.head for commit in recent) == MIN_SNAPSHOTS


def repack_beside_writers(repository: Repository) -> int:
    """Repacks if that pays, and returns the bytes freed. The caller does not hold the writer's lock."""
    repository.require_history()
    with locked(repository.repack_lock):
        return _Repack(repository, lambda: repository.write_lock(_PAUSE_SECONDS)).run()


def repack_as_writer(repository: Repository) -> None:
    """Repacks if that pays and the disk has room. The caller holds the writer's lock."""
    with no_repack(repository), suppress(OSError, StoreBusy):
        _Repack(repository, nullcontext).run()


@contextmanager
def no_repack(repository: Repository) -> Iterator[None]:
    """Stops a running repack, and lets none start. The caller holds the writer's lock."""
    with locked(repository.repack_lock, on_wait=lambda: remove_file(_note_path(repository))):
        yield


class _Repack:
    """One repack. It gives up when its note is deleted."""

    def __init__(self, repository: Repository, turn: Turn) -> None:
        self._repository = repository
        self._objects = repository.objects
        self._turn = turn
        self._steps = 0

    def run(self) -> int:
        from lattice.git.superseded import plan_deltas  # A hook only asks whether a repack is due.

        note = _read_note(self._repository)
        _write_note(self._repository, replace(note, started=clock.now()))
        head = self._repository.refs.get(MAIN)  # Read first, so that the packs hold all that it leads to.
        with self._objects.writing() as writer:
            plan = plan_deltas(self._objects, self._changes(head, note.head.encode()), self._step)
            before = after = _size(plan.packs)
            if head and plan.saved > _MIN_SAVING * before:
                after = self._rewrite(writer, plan)
                note = replace(note, head=head.decode())
        _write_note(self._repository, _Note(note.head, after))
        return max(0, before - after)

    def _changes(self, head: ObjectId | None, covered: ObjectId) -> Iterator[tuple[ObjectId, ObjectId]]:
        """Yields the trees before and after each commit that the last repack did not cover."""
        done: set[ObjectId] = set()
        if covered:
            with suppress(StoreDamaged, ValueError):  # A removal has rewritten that history.
                done = {commit.name for commit in walk(self._objects, covered)}
        for number, commit in enumerate(walk(self._objects, head), 1):
            if commit.name not in done:
                self._step("Comparing snapshots", number, None)
                for parent in commit.snapshot.parents:
                    yield read_commit(self._objects, parent).snapshot.tree, commit.snapshot.tree

    def _rewrite(self, writer: PackWriter, plan: "DeltaPlan") -> int:
        """Replaces the plan's packs with one, and returns its size."""
        self._require_room(_size(plan.packs) - plan.saved)
        copy_with_deltas(self._objects, writer, plan.packs, plan.deltas, plan.stored_deltas, self._step)
        plan.deltas.clear()  # Making the index needs the memory.
        plan.stored_deltas.clear()
        new = writer.seal()
        size = writer.path.stat().st_size
        old = plan.packs
        with self._writers_lock():
            # If a pack has gone, so may some of its objects, and the new pack must not bring them back.
            if not all(pack.path.exists() for pack in old):
                raise _stopped()
            writer.finish()
            remove_git_summaries(self._objects)
            old = self._delete([pack for pack in old if pack.path != new])
        for _ in range(_DELETE_ATTEMPTS):
            if old:
                time.sleep(_PAUSE_SECONDS)
                with self._writers_lock():
                    old = self._delete(old) if new.exists() else []
        return size

    def _require_room(self, size: int) -> None:
        """Raises unless the new pack leaves as much again free, since hooks must not find the disk full."""
        import errno
        import shutil

        if shutil.disk_usage(self._objects.folder).free < 2 * size:
            raise OSError(errno.ENOSPC, "The disk has too little room to repack the store")

    def _delete(self, packs: list[PackFile]) -> list[PackFile]:
        """Deletes packs without waiting, and returns those that Windows keeps because they are open."""
        self._objects.close()
        left = []
        for pack in packs:
            try:
                for file in files_of(pack):
                    remove_file(file, wait=False)
            except PermissionError:
                left.append(pack)
        sync_directory(self._objects.pack_folder)
        self._objects.refresh()
        return left

    @contextmanager
    def _writers_lock(self) -> Iterator[None]:
        """Waits for the writer's lock, unless its holder is waiting for this repack to stop."""
        with ExitStack() as held:
            while True:
                self._stop_if_asked()
                with suppress(StoreBusy):
                    held.enter_context(self._turn())
                    break
            yield

    def _step(self, task: str, done: int, total: int | None) -> None:
        self._steps += 1
        if self._steps % _STEPS_PER_CHECK == 0:
            self._stop_if_asked()
            self._repository.progress(task, done, total)

    def _stop_if_asked(self) -> None:
        if not _note_path(self._repository).exists():
            raise _stopped()


def _stopped() -> StoreBusy:
    return StoreBusy("The repack gave way to another command.", "Nothing has changed. Run it again.")


def _size(packs: list[PackFile]) -> int:
    return sum(pack.size for pack in packs)


def _note_path(repository: Repository) -> Path:
    return repository.cache_folder / "repack.json"


def _read_note(repository: Repository) -> _Note:
    with suppress(FormatError):
        return codec.decode(read_if_present(_note_path(repository)) or b"", _Note)
    return _Note()


def _write_note(repository: Repository, note: _Note) -> None:
    repository.cache_folder.mkdir(exist_ok=True)
    write_atomically(_note_path(repository), codec.encode(note), durable=False)
