"""The one way in which new objects and ref values become part of the store."""

from collections.abc import Mapping
from contextlib import suppress

from lattice.git.packs import PackWriter
from lattice.git.refs import RefMove
from lattice.git.repack import merge_small_packs
from lattice.store.repository import Repository


def publish(
    repository: Repository, pack: PackWriter, moves: Mapping[str, RefMove], *, merge_packs: bool = True
) -> None:
    """Makes `pack` durable, moves the refs in `moves` all at once, and then merges small packs.

    In this order a crash may leave unused objects, but never a ref that leads to missing ones.
    Call it under the writer's lock, as the last write inside `Objects.writing()`. Turn `merge_packs` off
    if a full repack follows, or if the packs may be damaged.
    """
    pack.finish()
    if moves:
        repository.refs.update(moves)
    if merge_packs:
        with suppress(OSError):  # The change is safe by now. On a full disk the packs just stay apart.
            repository.objects.refresh()
            merge_small_packs(repository.objects)
