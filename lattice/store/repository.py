"""An open store. Git's objects are loaded on first use, so `put` never pays for them."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct

from lattice.errors import InvalidArgument, LatticeError, StoreDamaged
from lattice.git import refs
from lattice.store import config, location
from lattice.store.pending import Pending
from lattice.system import clock
from lattice.system.files import list_names, read_if_present, remove_leftovers, write_atomically
from lattice.system.lock import locked
from lattice.system.progress import Progress, silent
from lattice.system.rotating_log import RotatingLog
from objects_format import codec
from objects_format.content import Observation
from objects_format.errors import FormatError
from objects_format.ledgers import ERASURE_KINDS, GrowOnlySet, Removals, Tags

if TYPE_CHECKING:
    from lattice.git.objects import Objects
    from lattice.store.contents import Contents
    from lattice.store.snapshots import Commit


L = TypeVar("L", bound=GrowOnlySet)

_REF_MEANINGS = {refs.MAIN: "history", refs.REMOVALS: "removal list", refs.TAGS: "tags"}
_WARNING_CHARACTERS = 500
_WITHHELD = "Something failed while the removal list could not be read. Run `lattice repair`."


class Notice(Struct, frozen=True):
    """Something that went wrong where no one was looking, kept for `status` to show."""

    time: str
    message: str


class Repository:
    """`overrides` are settings, by dotted key, that win over `config.toml` and are not saved.

    `damaged` opens a store that has lost git's own files, so that it can be repaired.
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
        self.sweep_marker = path / "sweep"
        """Exists from just before a removal moves the refs until the removed bytes are really gone."""
        self.damaged_folder = path / "damaged"
        self.settings_file = path / config.CONFIG_FILE
        self.settings_copy = path / "config.copy.toml"
        self.refs = refs.Refs(path)
        self.pending = Pending(path)
        self.warnings = RotatingLog(path / "warnings.jsonl", Notice, 32 * 1024)
        self._lost_warning = path / "warnings.lost"
        self._overrides = dict(overrides or {})

    @cached_property
    def objects(self) -> Objects:
        from lattice.git.objects import Objects

        return Objects(self.path / "objects")

    def settings(self, overrides: Mapping[str, Any] | None = None) -> config.Settings:
        """Read afresh each time, since another process may have changed them."""
        values = config.read_values(self.path)
        try:
            settings = config.validate(values | self._overrides)
        except InvalidArgument as error:
            raise InvalidArgument(f"In the settings of {self.path}: {error.message}", error.hint) from error
        return config.validate({**values, **self._overrides, **overrides}) if overrides else settings

    def change_settings(self, changes: Mapping[str, Any]) -> None:
        """Sets each dotted key, or with None returns it to its default."""
        self.require_settings()
        for key in changes.keys() - config.read_values(self.path).keys():
            config.rule_for(key)
        with locked(self.path / "config.flock"):
            values = {**config.read_values(self.path), **changes}
            config.write_values(self.path, {key: value for key, value in values.items() if value is not None})
            self._copy_settings()

    def require_settings(self) -> None:
        """The defaults must not silently stand in for lost settings: they may keep less."""
        if not self.settings_file.is_file():
            raise StoreDamaged(
                f"The settings file {self.settings_file} is gone.", "Restore it, or run `lattice repair`."
            )

    def _copy_settings(self) -> None:
        """Keeps the last valid settings for `repair`, those written by hand too."""
        data = read_if_present(self.settings_file)
        if data is not None and data != read_if_present(self.settings_copy):
            with suppress(OSError, InvalidArgument):
                config.validate(config.read_values(self.path))
                write_atomically(self.settings_copy, data)

    def lost_refs(self, among: Collection[str] = refs.STORE_REFS) -> set[str]:
        """The refs that may have been lost or wound back. In a sound store it reads two small files."""
        while True:
            copy, current = self.refs.copy(), self.refs.own()  # In this order, the copy is never ahead.
            if copy is not None and all(copy.get(ref) == current.get(ref) for ref in among):
                return set()
            lost = self._compare_refs(current, copy).intersection(among)
            if not lost or self.refs.own() == current:  # Otherwise a writer was at work meanwhile.
                return lost

    def _compare_refs(
        self, current: dict[str, refs.ObjectId], copy: dict[str, refs.ObjectId] | None
    ) -> set[str]:
        if copy is None and not current and not list_names(self.path / "objects" / "pack"):
            return set()
        from lattice.store.ref_losses import lost_since_copy, lost_without_copy

        if copy is not None:
            return lost_since_copy(self.objects, current, copy)
        if current and self.sweep_marker.exists():  # Release 1.0.0 is half-way through a removal.
            return set()
        return lost_without_copy(self.objects, current)

    def require_history(self) -> None:
        """With lost refs a store looks emptier than it is, and a write would hide the loss."""
        self._require_refs(refs.STORE_REFS)
        if self.refs.is_malformed():
            raise StoreDamaged(f"{self.refs.packed_file} is cut short or garbled.", refs.REPAIR)

    def _require_refs(self, needed: Collection[str]) -> None:
        if lost := self.lost_refs(needed):
            what = " and ".join(_REF_MEANINGS[ref] for ref in sorted(lost))
            raise StoreDamaged(
                f"The store's {what} may be incomplete: packed-refs is missing, cut short or out of date.",
                refs.REPAIR,
            )

    def why_saving_is_blocked(self) -> str | None:
        """The cause and the next step, if `add` would be refused. It is quick, and writes nothing."""
        try:
            self.require_history()
            self.settings()
            self.erasures()
            self.contents(self.head())
        except LatticeError as error:
            return str(error)
        return None if os.access(self.path, os.W_OK) else f"{self.path} is read-only."

    def head(self) -> Commit | None:
        from lattice.store.snapshots import read_commit

        name = self.refs.get(refs.MAIN)
        return read_commit(self.objects, name) if name else None

    def contents(self, commit: Commit | None) -> Contents:
        from lattice.store.contents import Contents

        return Contents(self.objects, commit.snapshot.tree if commit else None)

    def artifact(self, artifact_id: str, contents: Contents) -> bytes | None:
        """An artifact's bytes. It moves from the journal to the head, so those are tried in that order.

        A damaged copy is an error only if there is no sound one.
        """
        damage = None
        places = (
            contents.artifact,
            self.pending.artifact,
            lambda name: self.contents(self.head()).artifact(name),
        )
        for read in places:
            try:
                if (data := read(artifact_id)) is not None:
                    return data
            except StoreDamaged as error:
                damage = error
        if damage:
            raise damage
        return None

    def observation(self, observation_id: str) -> Observation | None:
        return self.pending.observation(observation_id) or self.contents(self.head()).observation(
            observation_id
        )

    def removals(self, *kinds: str) -> Removals:
        """The removal list, or only some `kinds` of its entries: the expiries can be very many."""
        return self._ledger(refs.REMOVALS, Removals, kinds)

    def tags(self) -> Tags:
        return self._ledger(refs.TAGS, Tags)

    def _ledger(self, ref: str, kind: type[L], only: Collection[str] = ()) -> L:
        commit = self.refs.get(ref)
        if commit is None:
            return kind()
        from lattice.store.ledgers import commit_tree, read_ledger

        return read_ledger(self.objects, commit_tree(self.objects, commit), kind, only)

    def erasures(self) -> Removals:
        """The part of the removal list that new content is checked against, read without git's objects.

        Raises while the list may be incomplete, so that nothing is stored past it.
        """
        self._require_refs([refs.REMOVALS])
        commit = self.refs.get(refs.REMOVALS)
        if commit is None:
            return Removals()
        copy = self.cache_folder / f"erasures-{commit.decode()}.json"
        with suppress(FormatError):
            return codec.decode(read_if_present(copy) or b"", Removals)
        erasures = self.removals(*ERASURE_KINDS)
        with suppress(OSError):
            self.cache_folder.mkdir(exist_ok=True)
            write_atomically(copy, codec.encode(erasures), durable=False)
        return erasures

    @contextmanager
    def write_lock(self, timeout: float | None = None) -> Iterator[None]:
        """Queues behind other writers, then clears away what a killed one left. Not reentrant."""
        with locked(
            self.path / "write.flock", timeout, lambda: self.progress("Waiting for another writer", 0, None)
        ):
            remove_leftovers(self.path / "objects" / "pack")
            with suppress(StoreDamaged):  # `pull` and `repair` mend that. Other writers ask again, and stop.
                self.require_history()
                self.refs.create()
                self.refs.save_copy()
            with locked(self.path / "config.flock"):
                self._copy_settings()
            yield

    def warn(self, message: str) -> None:
        """Keeps `message`, without its secrets. Never fails: it is called when something else already has."""
        from lattice.redaction import Redactor

        try:
            secrets = self.erasures().secrets
        except (OSError, LatticeError):
            # The message may hold a secret that only the list knows.
            message, secrets = _WITHHELD, frozenset()
        # Cut only after cleaning: half of a secret would no longer be recognised.
        cleaned = Redactor(secrets=secrets).clean_text(message)[:_WARNING_CHARACTERS]
        try:
            self.warnings.append(Notice(clock.iso(clock.now()), cleaned.encode("utf-8", "replace").decode()))
            self._lost_warning.unlink(missing_ok=True)
        except (OSError, InvalidArgument):
            with suppress(OSError):  # An empty file fits even on a full disk.
                self._lost_warning.touch()

    def notices(self) -> list[Notice]:
        """The warnings, oldest first, and a last one if a warning could not be written."""
        notices = self.warnings.entries()
        with suppress(FileNotFoundError):
            time = clock.iso(self._lost_warning.stat().st_mtime_ns // 1_000_000)
            notices.append(
                Notice(time, "Saving failed, and the cause could not be recorded. Is the disk full?")
            )
        return notices

    def close(self) -> None:
        if "objects" in vars(self):
            vars(self).pop("objects").close()
