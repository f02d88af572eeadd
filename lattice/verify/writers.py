"""Examines a store while other commands may be writing to it."""

import os
from collections.abc import Callable
from typing import Protocol, TypeVar

from lattice.errors import StoreDamaged
from lattice.store.repository import Repository
from lattice.system.files import list_names, read_if_present
from lattice.system.lock import locked


class _Verdict(Protocol):
    @property
    def ok(self) -> bool: ...


V = TypeVar("V", bound=_Verdict)


def despite_writers(repository: Repository, examine: Callable[[], V]) -> V:
    """Returns what `examine` finds, without holding writers up if all is well.

    A fault counts only if no writer changed the store meanwhile. If one did, what it swept may have looked
    lost, so the store is examined again under the writer's lock.
    """
    repository.close()
    before = _state(repository)
    try:
        verdict = examine()
        if verdict.ok or _state(repository) == before:
            return verdict
    except (StoreDamaged, OSError):
        if _state(repository) == before:
            raise
    repository.close()
    if not os.access(repository.path, os.W_OK):
        return examine()
    with locked(repository.path / "write.flock"):
        return examine()


def _state(repository: Repository) -> object:
    """Returns a value that every removal and every repack changes."""
    packs = list_names(repository.path / "objects" / "pack")
    return read_if_present(repository.refs.packed_file), packs, repository.pending.observation_ids()
