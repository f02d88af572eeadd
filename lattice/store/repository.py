"""An open store. Git's objects are loaded on first use, so `put` never pays for them."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from lattice.errors import InvalidArgument, LatticeError, StoreBusy, StoreDamaged
from lattice.git import refs
from lattice.store import config, location
from lattice.store.config_file import ConfigFile
from lattice.store.pending import Pending
from lattice.store.ref_checker import RefChecker
from lattice.store.warning_log import WarningLog
from lattice.system.files import (
    OPEN_FILES_BLOCK,
    read_if_present,
    remove_folder,
    remove_leftovers,
    write_atomically,
)
from lattice.system.lock import locked
from lattice.system.progress import Progress, silent
from objects_format import codec
from objects_format.content import Observation
from objects_format.errors import FormatError
from objects_format.grow_only_sets import ERASURE_KINDS, GrowOnlySet, Removals, Tags

if TYPE_CHECKING:
    from lattice.git.objects import Objects
    from lattice.store.contents import Contents
    from lattice.store.snapshots import Commit


L = TypeVar("L", bound=GrowOnlySet)


class Repository:
    """The parts of one store: its refs, objects, pending journal, settings and warnings.

    `overrides` are settings, by dotted key, that win over `config.toml` and are not saved. `damaged` opens
    a store that has lost git's own files, so that it can be repaired.
    """

    def __init__(
        self,
        path: Path,
        progress: Progress = silent,
        overrides: Mapping[str, Any] | None = None,
        *,
        damaged: bool = False,
    ) -> None:
        if not damaged:
            location.check_store(path)
        self.path = path
        self.progress = progress
        self.cache_folder = path / "cache"
        self.cache_pointer = self.cache_folder / "current"
        self.close_cache: Callable[[], None] = lambda: None
        """Closes the cache's files, if this process has them open."""
        self.sweep_marker = path / "sweep"
        """Exists from just before a removal moves the refs until the removed bytes are really gone."""
        self.repack_lock = path / "repack.flock"
        """Held by whoever rewrites packs. A repack does most of that without the writer's lock."""
        self.unpublished_folder = path / "unpublished"
        """Has an empty file named after each commit that a ref is about to move to, or was until a kill."""
        self.transfer_folder = path / "transfer"
        self.damaged_folder = path / "damaged"
        self.refs = refs.Refs(path)
        self.pending = Pending(path)
        self.config = ConfigFile(path)
        self.warnings = WarningLog(path)
        self.sync_failures = WarningLog(path, "sync-failures")
        """Why syncing in the background has failed since the last push that worked."""
        self._ref_checker = RefChecker(path, self.refs, self.sweep_marker)
        self._overrides = dict(overrides or {})

    @cached_property
    def objects(self) -> Objects:
        from lattice.git.objects import Objects

        return Objects(self.path / "objects")

    def settings(self, overrides: Mapping[str, Any] | None = None) -> config.Settings:
        """Returns the validated settings. They are read each time, since another process may change them."""
        values = self.config.values()
        try:
            settings = config.validate(values | self._overrides)
        except InvalidArgument as error:
            raise InvalidArgument(f"In the settings of {self.path}: {error.message}", error.hint) from error
        return config.validate({**values, **self._overrides, **overrides}) if overrides else settings

    def lost_refs(self) -> set[str]:
        """Returns the refs that may have been lost or wound back."""
        return self._ref_checker.lost(lambda: self.objects)

    def require_history(self) -> None:
        """Raises `StoreDamaged` if a ref may have been lost.

        With lost refs a store looks emptier than it is, and a write would hide the loss.
        """
        self._ref_checker.require(lambda: self.objects, refs.STORE_REFS)
        if self.refs.is_malformed():
            raise StoreDamaged(f"{self.refs.packed_file} is cut short or garbled.", refs.REPAIR)

    def why_saving_is_blocked(self) -> str | None:
        """Returns why `add` would be refused and what to do, or None. It is quick, and writes nothing."""
        try:
            self.require_history()
            self.settings()
            self.erasures()
            self.contents(self.head())
        except LatticeError as error:
            return str(error)
        return None if os.access(self.path, os.W_OK) else f"{self.path} is read-only."

    def head(self) -> Commit | None:
        """Returns the newest snapshot, or None in an empty store."""
        from lattice.store.snapshots import read_commit

        name = self.refs.get(refs.MAIN)
        return read_commit(self.objects, name) if name else None

    def contents(self, commit: Commit | None) -> Contents:
        """Returns what a snapshot holds. None gives the contents of an empty store."""
        from lattice.store.contents import Contents

        return Contents(self.objects, commit.snapshot.tree if commit else None)

    def artifact(self, artifact_id: str, contents: Contents) -> bytes | None:
        """Returns an artifact's bytes from `contents`, the journal or the head, or None.

        A writer may meanwhile move it from the journal to the head, so those are tried in that order. A
        damaged copy is an error only if there is no sound copy.
        """
        damage = None
        readers = (
            contents.artifact,
            self.pending.artifact,
            lambda name: self.contents(self.head()).artifact(name),
        )
        for read in readers:
            try:
                if (data := read(artifact_id)) is not None:
                    return data
            except StoreDamaged as error:
                damage = error
        if damage:
            raise damage
        return None

    def observation(self, observation_id: str) -> Observation | None:
        """Returns an observation from the journal or the head, or None."""
        pending = self.pending.observation(observation_id)
        return pending or self.contents(self.head()).observation(observation_id)

    def removals(self, *kinds: str) -> Removals:
        """Returns the removal list, or only some `kinds` of its entries: the expiries can be very many."""
        return self._read_set(refs.REMOVALS, Removals, kinds)

    def tags(self) -> Tags:
        """Returns every tag that was ever created or deleted."""
        return self._read_set(refs.TAGS, Tags)

    def _read_set(self, ref: str, kind: type[L], only: Collection[str] = ()) -> L:
        commit = self.refs.get(ref)
        if commit is None:
            return kind()
        from lattice.store.grow_only_sets import commit_tree, read_set

        return read_set(self.objects, commit_tree(self.objects, commit), kind, only)

    def erasures(self) -> Removals:
        """Returns the part of the removal list that new content is checked against.

        It is cached, so that `put` need not load git's objects. Raises while the list may be incomplete, so
        that nothing erased is stored again.
        """
        self._ref_checker.require(lambda: self.objects, [refs.REMOVALS])
        commit = self.refs.get(refs.REMOVALS)
        if commit is None:
            return Removals()
        cached = self.cache_folder / f"erasures-{commit.decode()}.json"
        with suppress(FormatError):
            return codec.decode(read_if_present(cached) or b"", Removals)
        erasures = self.removals(*ERASURE_KINDS)
        with suppress(OSError):
            self.cache_folder.mkdir(exist_ok=True)
            write_atomically(cached, codec.encode(erasures), durable=False)
        return erasures

    @contextmanager
    def write_lock(self, timeout: float | None = None) -> Iterator[None]:
        """Holds the writer's lock, after clearing away what a killed writer left. Not reentrant."""

        def report_waiting() -> None:
            self.progress("Waiting for another writer", 0, None)
            if OPEN_FILES_BLOCK:  # That writer may in turn be waiting to delete files that we have open.
                self.close_cache()
                self.close()

        with locked(self.path / "write.flock", timeout, report_waiting):
            with suppress(StoreBusy), locked(self.repack_lock, timeout=0):  # Or they are a repack's.
                remove_leftovers(self.path / "objects" / "pack")
            if self.transfer_folder.exists():
                remove_folder(self.transfer_folder)
            with suppress(StoreDamaged):  # `pull` and `repair` mend that. Other writers ask again, and stop.
                self.require_history()
                self.refs.create()
                self.refs.save_copy()
            self.config.save_copy()
            yield

    def close(self) -> None:
        """Closes the packs. They are opened again on the next use."""
        if "objects" in vars(self):  # `cached_property` keeps the value there, once it has been used.
            vars(self).pop("objects").close()
