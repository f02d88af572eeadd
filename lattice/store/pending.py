"""The pending journal: observations, their artifacts and logs to import that no snapshot holds yet.

`put` writes here without the writer's lock. The journal has a lock of its own, held only for a
moment, so that an artifact is never cleared away just as a new observation names it.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from blake3 import blake3
from msgspec import Struct
from msgspec.structs import replace

from lattice.errors import LatticeError, StoreDamaged
from lattice.system import clock
from lattice.system.blocks import file_blocks
from lattice.system.files import (
    ensure_directory,
    list_names,
    move,
    read_if_present,
    remove_file,
    remove_leftovers,
    sync_directory,
    sync_file,
    write_atomically,
)
from lattice.system.lock import locked
from objects_format import codec
from objects_format.content import Observation
from objects_format.errors import FormatError
from objects_format.grow_only_sets import Removals
from objects_format.ids import CONTENT_ID, content_id, observation_id

if TYPE_CHECKING:  # An ordinary `put` needs neither module, so they are imported where they are used.
    from lattice.store.set_aside import SetAside
    from lattice.store.unfinished import UnfinishedOutput

_HINT = "Run `lattice commit` to set it aside."
_RECOVERY_LOCK_SECONDS = 0.5


class DamagedFile(Struct, frozen=True):
    """A file of the journal that cannot be used. `reason` completes a sentence that begins with its name."""

    path: Path
    reason: str


class Pending:
    """The folders under a store's `pending/`, with one file for each entry."""

    def __init__(self, store: Path) -> None:
        self._lock = store / "pending.flock"
        self.observation_folder = store / "pending" / "observations"
        self.artifact_folder = store / "pending" / "artifacts"
        self.import_folder = store / "pending" / "imports"
        self.unfinished_folder = store / "pending" / "unfinished"
        self._damaged_folder = store / "pending" / "damaged"

    @cached_property
    def set_aside(self) -> SetAside:
        from lattice.store.set_aside import SetAside

        return SetAside(self._damaged_folder)

    def locked(self, timeout: float | None = None) -> AbstractContextManager[None]:
        """Holds the journal's lock. Not reentrant."""
        return locked(self._lock, timeout)

    # Results

    def add(self, observation: Observation, data: bytes | Path) -> None:
        """Stores an observation and its output durably. Needs the journal's lock.

        `data` is the output, or a file of it, which is moved here. The artifact is written first, so no
        observation is ever without its artifact. Damaged copies are replaced.
        """
        artifact = ensure_directory(self.artifact_folder) / observation.artifact
        if not _is_sound_artifact(artifact):
            if artifact.exists():
                self.set_aside.take(artifact)
            if isinstance(data, Path):
                _move_durably(data, artifact)
            else:
                write_atomically(artifact, data)
        self._write_observation(observation)

    def _write_observation(self, observation: Observation) -> None:
        path = ensure_directory(self.observation_folder) / observation.id
        if path.exists() and self._sound_observation(observation.id) is None:
            self.set_aside.take(path)
        write_atomically(path, codec.encode(observation))

    def observation_ids(self) -> list[str]:
        return list_names(self.observation_folder)

    def observation(self, observation_id: str) -> Observation | None:
        """Returns a pending observation, or None. Raises `StoreDamaged` if its file is damaged."""
        path = self.observation_folder / observation_id
        try:
            data = read_if_present(path)
            if data is None:
                return None
            found = codec.decode(data, Observation)
        except (FormatError, PermissionError, IsADirectoryError) as error:
            raise StoreDamaged(f"The pending entry {path} cannot be read.", _HINT) from error
        if found.id != observation_id or not CONTENT_ID.fullmatch(found.artifact):
            raise StoreDamaged(f"The pending entry {path} is not what its name says.", _HINT)
        return found

    def _sound_observation(self, observation_id: str) -> Observation | None:
        """Returns a pending observation, or None if it is missing or damaged."""
        with suppress(StoreDamaged):
            return self.observation(observation_id)
        return None

    def observations(self) -> list[Observation]:
        """Returns the pending observations that can be read."""
        return [found for name in self.observation_ids() if (found := self._sound_observation(name))]

    def artifact(self, artifact_id: str) -> bytes | None:
        """Returns a pending artifact's bytes, or None. Raises `StoreDamaged` if they do not match the id."""
        path = self.artifact_folder / artifact_id
        data = read_if_present(path)
        if data is not None and content_id(data) != artifact_id:
            raise StoreDamaged(f"The pending artifact {path} is damaged.", _HINT)
        return data

    def clear(self, folded: Iterable[Observation]) -> None:
        """Deletes the observations that a snapshot now holds, and the artifacts that no other observation
        needs.
        """
        with self.locked():
            for observation in folded:
                if self._sound_observation(observation.id) == observation:
                    remove_file(self.observation_folder / observation.id)
            for path in self._unused_artifacts():
                remove_file(path)
            remove_leftovers(self.artifact_folder)
            remove_leftovers(self.observation_folder)

    def _unused_artifacts(self) -> list[Path]:
        named = {observation.artifact for observation in self.observations()}
        return [path for path in _files(self.artifact_folder) if path.name not in named and path.is_file()]

    # Logs to import

    def defer_import(self, path: Path) -> None:
        """Asks the next `add` or `commit` to import `path`. Each request has its own file."""
        write_atomically(ensure_directory(self.import_folder) / os.urandom(8).hex(), os.fsencode(path))

    def deferred_imports(self) -> dict[Path, str]:
        """Maps each request's file to the log that it names.

        Delete the file once that log is in a snapshot.
        """
        return {request: path for request in _files(self.import_folder) if (path := _requested_path(request))}

    # Damage

    def problems(self, is_stored: Callable[[str], bool] = lambda _: False) -> list[DamagedFile]:
        """Returns the damaged files, and changes nothing.

        `is_stored` says whether a snapshot holds an artifact.
        """
        found = list(self._damaged_files(is_stored))
        return [damaged for damaged in found if damaged.path.exists()]  # A writer may have cleared some.

    def _damaged_files(self, is_stored: Callable[[str], bool]) -> Iterator[DamagedFile]:
        entries = _files(self.observation_folder)  # First: an artifact is written before its observation.
        sound = set()
        for path in _files(self.artifact_folder):
            if _is_sound_artifact(path):
                sound.add(path.name)
            else:
                yield DamagedFile(path, "does not match its hash")
        for path in entries:
            observation = self._sound_observation(path.name)
            if observation is None:
                yield DamagedFile(path, "cannot be read")
            elif observation.artifact not in sound and not is_stored(observation.artifact):
                yield DamagedFile(path, "has lost its output")
        for path in _files(self.import_folder):
            if _requested_path(path) is None:
                yield DamagedFile(path, "names no log")

    def set_aside_damage(self, is_stored: Callable[[str], bool] = lambda _: False) -> list[DamagedFile]:
        """Moves damaged files out of the way, and returns them."""
        if not self.problems(is_stored):  # Hashing takes time, and `put` should not wait for it.
            return []
        with self.locked():
            damaged = self.problems(is_stored)
            if len(self.observations()) < len(self.observation_ids()):
                # Sound output may have lost its only observation. A new one keeps it from being cleared.
                for path in self._unused_artifacts():
                    if _is_sound_artifact(path):
                        stand_in = _observed(_unknown_call(), path.name, path.stat().st_size)
                        self._write_observation(stand_in)
            for file in damaged:
                self.set_aside.take(file.path)
        return damaged

    def restore_mended(self, is_stored: Callable[[str], bool]) -> None:
        """Brings back the set-aside observations whose output has been archived again."""
        for path, observation in self.set_aside.observations().items():
            if not CONTENT_ID.fullmatch(observation.artifact):
                continue
            artifact = self.artifact_folder / observation.artifact
            with self.locked():
                if is_stored(observation.artifact) or _is_sound_artifact(artifact):
                    move(path, ensure_directory(self.observation_folder) / observation.id)

    # Output that is not finished

    def new_unfinished(self) -> UnfinishedOutput:
        """Returns a place for output that is written as it arrives."""
        from lattice.store.unfinished import UnfinishedOutput

        return UnfinishedOutput(ensure_directory(self.unfinished_folder) / os.urandom(8).hex())

    def _unfinished_outputs(self) -> Iterator[UnfinishedOutput]:
        from lattice.store.unfinished import unfinished_outputs

        return unfinished_outputs(self.unfinished_folder)

    def recover(self, erasures: Callable[[], Removals]) -> None:
        """Archives the output that killed writers left, as failed results.

        If that is not possible now, a later command does it.
        """
        with suppress(OSError, LatticeError):
            if not list_names(self.unfinished_folder):
                return
            with self.locked(_RECOVERY_LOCK_SECONDS):
                for unfinished in self._unfinished_outputs():
                    if unfinished.is_abandoned():
                        self._recover(unfinished, erasures())
                remove_leftovers(self.unfinished_folder)

    def _recover(self, unfinished: UnfinishedOutput, erasures: Removals) -> None:
        """Archives one abandoned output, unless it is empty or was forgotten, and deletes its files."""
        size = 0
        if unfinished.output.exists():
            unfinished.append(unfinished.tail())
            size = unfinished.output.stat().st_size
        if size and (artifact := file_id(unfinished.output)) not in erasures.forgotten_artifacts:
            call = replace(unfinished.call() or _unknown_call(), error=True)
            # The observation goes first here. Were the file moved first, a kill would leave it unused.
            observation = _observed(call, artifact, size)
            self._write_observation(observation)
            self.add(observation, unfinished.output)
        unfinished.delete()

    def erase_elsewhere(
        self,
        clean: Callable[[bytes], bytes],
        is_removed: Callable[[Observation], bool],
        artifacts: Collection[str],
    ) -> None:
        """Applies a `redact` or `forget` to the set-aside files and to unfinished output."""
        with self.locked():
            self.set_aside.erase(clean, is_removed, artifacts)
            for unfinished in self._unfinished_outputs():
                call = unfinished.call()
                if call and is_removed(call):
                    unfinished.delete()
                else:
                    unfinished.clean(clean)
            remove_leftovers(self.unfinished_folder)


def file_id(path: Path) -> str:
    """Returns the `content_id` of a file of any size."""
    hasher = blake3()
    for block in file_blocks(path):
        hasher.update(block)
    return hasher.hexdigest()


def _files(folder: Path) -> list[Path]:
    return [folder / name for name in list_names(folder)]


def _is_sound_artifact(path: Path) -> bool:
    with suppress(OSError):
        return file_id(path) == path.name
    return False


def _requested_path(request: Path) -> str | None:
    """Returns the log that an import request names, or None if no file could have such a name."""
    with suppress(OSError, ValueError):
        path = Path(os.fsdecode(request.read_bytes()))
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            path.stat()  # Raises another error if the name is too long or holds a NUL.
        return str(path) if path.is_absolute() else None
    return None


def _move_durably(source: Path, target: Path) -> None:
    with source.open("r+b") as file:
        sync_file(file)
    move(source, target)
    sync_directory(target.parent)


def _unknown_call() -> Observation:
    """Returns a description for output whose own description was lost."""
    return Observation(id="", artifact="", size=0, time=clock.now(), host=clock.hostname())


def _observed(call: Observation, artifact: str, size: int) -> Observation:
    """Completes the description of a call with its output, and with the id that follows from both."""
    name = observation_id(artifact, call.session, call.call, call.time)
    return replace(call, id=name, artifact=artifact, size=size)
