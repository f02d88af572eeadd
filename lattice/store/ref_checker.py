"""Notices refs that were lost or wound back, before a write can hide the loss.

This is the quick check that every command makes. Only if it fails does `ref_losses` look at the commits.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.errors import StoreDamaged
from lattice.git.refs import MAIN, REMOVALS, REPAIR, STORE_REFS, TAGS, ObjectId, Refs
from lattice.system.files import list_names

if TYPE_CHECKING:
    from lattice.git.objects import Objects

_REF_MEANINGS = {MAIN: "history", REMOVALS: "removal list", TAGS: "tags"}


class RefChecker:
    """Compares a store's refs with their copy. In a sound store that takes two small reads."""

    def __init__(self, store: Path, refs: Refs, sweep_marker: Path) -> None:
        self._pack_folder = store / "objects" / "pack"
        self._refs = refs
        self._sweep_marker = sweep_marker

    def lost(self, open_objects: Callable[[], Objects], among: Collection[str] = STORE_REFS) -> set[str]:
        """Returns the refs in `among` that may have been lost or wound back."""
        while True:
            copy = self._refs.copy()  # Read first, so that a running writer cannot put it ahead of the refs.
            current = self._refs.own()
            if copy is not None and all(copy.get(ref) == current.get(ref) for ref in among):
                return set()
            lost = self._compare(open_objects, current, copy).intersection(among)
            if not lost or self._refs.own() == current:  # Otherwise a writer moved them meanwhile.
                return lost

    def require(self, open_objects: Callable[[], Objects], needed: Collection[str]) -> None:
        """Raises `StoreDamaged` if one of the `needed` refs may have been lost or wound back."""
        if lost := self.lost(open_objects, needed):
            what = " and ".join(_REF_MEANINGS[ref] for ref in sorted(lost))
            raise StoreDamaged(
                f"The store's {what} may be incomplete: packed-refs is missing, cut short or out of date.",
                REPAIR,
            )

    def _compare(
        self,
        open_objects: Callable[[], Objects],
        current: dict[str, ObjectId],
        copy: dict[str, ObjectId] | None,
    ) -> set[str]:
        is_new_store = copy is None and not current and not list_names(self._pack_folder)
        if is_new_store:
            return set()
        from lattice.store.ref_losses import lost_since_copy, lost_without_copy

        if copy is not None:
            return lost_since_copy(open_objects(), current, copy)
        if current and self._sweep_marker.exists():  # Release 1.0.0 is half-way through a removal.
            return set()
        return lost_without_copy(open_objects(), current)
