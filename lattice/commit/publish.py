"""The one way in which new objects and ref values become part of the store."""

from collections.abc import Mapping
from contextlib import suppress

from lattice.errors import StoreBusy
from lattice.git.pack_writer import PackWriter
from lattice.git.refs import RefMove
from lattice.git.repack import merge_small_packs
from lattice.store.repository import Repository
from lattice.system.lock import locked


def publish(
    repository: Repository, pack: PackWriter, moves: Mapping[str, RefMove], *, merge_packs: bool = True
) -> None:
    """Makes `pack` durable, moves the refs in `moves` all at once, and then merges small packs.

    In this order a crash may leave unused objects, but never a ref that leads to missing ones.
    Call it under the writer's lock, as the last write inside `Objects.writing()`. Turn `merge_packs` off
    if a full repack follows, or if the packs may be damaged.
    """
    # Without these marks, what a kill leaves would look the same as refs that were wound back.
    marks = [repository.unpublished_folder / move.new.decode() for move in moves.values() if move.new]
    repository.unpublished_folder.mkdir(exist_ok=True)
    for mark in marks:
        mark.touch()
    pack.finish()
    if moves:
        repository.refs.update(moves)
    for mark in marks:
        with suppress(OSError):
            mark.unlink()
    if merge_packs:
        # The change is safe by now. On a full disk, or while a repack is reading them, the packs stay apart.
        with suppress(OSError, StoreBusy), locked(repository.repack_lock, timeout=0):
            repository.objects.refresh()
            merge_small_packs(repository.objects)
