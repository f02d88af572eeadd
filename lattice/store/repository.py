"""An open store. Git's objects are loaded on first use, so `put` never pays for them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec import Struct

from lattice import clock
from lattice.errors import InvalidArgument
from lattice.progress import Progress, silent
from lattice.store import config, location, refs
from lattice.store.files import read_if_present, remove_leftovers, write_atomically
from lattice.store.lock import locked
from lattice.store.logbook import Logbook
from lattice.store.pending import Pending
from objects_format import codec
from objects_format.content import Observation
from objects_format.errors import FormatError
from objects_format.ledgers import Ledger, Removals, Tags

if TYPE_CHECKING:
    from lattice.store.contents import Contents
    from lattice.store.objects import Objects
    from lattice.store.snapshots import Commit


L = TypeVar("L", bound=Ledger)


class Notice(Struct, frozen=True):
    """Something that went wrong where no one was looking, kept for `status` to show."""

    time: str
    message: str


class Repository:
    """`overrides` are settings, by dotted key, that win over `config.toml` and are not saved."""

    def __init__(
        self, path: Path, progress: Progress = silent, overrides: Mapping[str, Any] | None = None
    ) -> None:
        location.check_store(path)
        self.path = path
        self.progress = progress
        self.cache_folder = path / "cache"
        self.cache_pointer = self.cache_folder / "current"
        self.sweep_marker = path / "sweep"
        """Exists from just before a removal moves the refs until the removed bytes are really gone."""
        self.refs = refs.Refs(path)
        self.pending = Pending(path)
        self.warnings = Logbook(path / "warnings.jsonl", Notice, 32 * 1024)
        self._overrides = dict(overrides or {})

    @cached_property
    def objects(self) -> Objects:
        from lattice.store.objects import Objects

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
        for key in changes.keys() - config.read_values(self.path).keys():
            config.rule_for(key)
        with locked(self.path / "config.flock"):
            values = {**config.read_values(self.path), **changes}
            config.write_values(self.path, {key: value for key, value in values.items() if value is not None})

    def head(self) -> Commit | None:
        from lattice.store.snapshots import read_commit

        name = self.refs.get(refs.MAIN)
        return read_commit(self.objects, name) if name else None

    def contents(self, commit: Commit | None) -> Contents:
        from lattice.store.contents import Contents

        return Contents(self.objects, commit.snapshot.tree if commit else None)

    def artifact(self, artifact_id: str, contents: Contents) -> bytes | None:
        """An artifact's bytes. It moves from the journal to the head, so those are tried in that order."""
        data = contents.artifact(artifact_id)
        data = self.pending.artifact(artifact_id) if data is None else data
        return self.contents(self.head()).artifact(artifact_id) if data is None else data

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
        """The part of the removal list that new content is checked against, read without git's objects."""
        commit = self.refs.get(refs.REMOVALS)
        if commit is None:
            return Removals()
        copy = self.cache_folder / f"erasures-{commit.decode()}.json"
        with suppress(FormatError):
            return codec.decode(read_if_present(copy) or b"", Removals)
        erasures = self.removals("secrets", "forgotten_conversations", "forgotten_artifacts")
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
            if not self.refs.are_lost():
                self.refs.create()
            yield

    def warn(self, message: str) -> None:
        """Never fails: it is called when something else already has."""
        with suppress(OSError, InvalidArgument):
            self.warnings.append(
                Notice(clock.iso(clock.now()), message[:500].encode("utf-8", "replace").decode())
            )

    def close(self) -> None:
        if "objects" in vars(self):
            vars(self).pop("objects").close()
