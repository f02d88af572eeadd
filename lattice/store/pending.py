"""What is durable but not yet in a snapshot: observations, their artifacts, and logs to import.

`put` writes here without the writer's lock. The journal has a lock of its own, held only for a
moment, so that an artifact is never cleared away just as a new observation names it.
"""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from lattice.errors import StoreDamaged
from lattice.store.files import (
    ensure_directory,
    list_names,
    read_if_present,
    remove_leftovers,
    write_atomically,
)
from lattice.store.lock import locked
from objects_format import codec
from objects_format.content import Observation
from objects_format.errors import FormatError
from objects_format.ids import content_id


class Pending:
    def __init__(self, store: Path) -> None:
        self._lock = store / "pending.flock"
        self.observation_folder = store / "pending" / "observations"
        self.artifact_folder = store / "pending" / "artifacts"
        self.import_folder = store / "pending" / "imports"

    def locked(self, timeout: float | None = None) -> AbstractContextManager[None]:
        return locked(self._lock, timeout)

    def add(self, observation: Observation, data: bytes) -> None:
        """Needs the journal's lock. The artifact goes first, so no observation is ever without one."""
        artifact = ensure_directory(self.artifact_folder) / observation.artifact
        if not artifact.exists():
            write_atomically(artifact, data)
        write_atomically(
            ensure_directory(self.observation_folder) / observation.id, codec.encode(observation)
        )

    def observation_ids(self) -> list[str]:
        return list_names(self.observation_folder)

    def observation(self, observation_id: str) -> Observation | None:
        path = self.observation_folder / observation_id
        data = read_if_present(path)
        try:
            return None if data is None else codec.decode(data, Observation)
        except FormatError as error:
            raise StoreDamaged(f"The pending entry {path} is {error}.", "Delete that file.") from error

    def observations(self) -> list[Observation]:
        return [found for name in self.observation_ids() if (found := self.observation(name))]

    def artifact(self, artifact_id: str) -> bytes | None:
        path = self.artifact_folder / artifact_id
        data = read_if_present(path)
        if data is not None and content_id(data) != artifact_id:
            raise StoreDamaged(f"The pending artifact {path} is damaged.", "Delete that file.")
        return data

    def clear(self, folded: Iterable[Observation]) -> None:
        """Drops observations that a snapshot now holds, and the artifacts that no other one needs."""
        with self.locked():
            for observation in folded:
                if self.observation(observation.id) == observation:
                    (self.observation_folder / observation.id).unlink()
            needed = {observation.artifact for observation in self.observations()}
            for name in set(list_names(self.artifact_folder)) - needed:
                (self.artifact_folder / name).unlink()
            remove_leftovers(self.artifact_folder)
            remove_leftovers(self.observation_folder)

    def defer_import(self, path: Path) -> None:
        """Asks the next `add` or `commit` to import `path`. Each request has its own file."""
        write_atomically(ensure_directory(self.import_folder) / os.urandom(8).hex(), os.fsencode(path))

    def deferred_imports(self) -> dict[Path, str]:
        """The path that each request names. Delete a request once its path is in a snapshot."""
        requests = (self.import_folder / name for name in list_names(self.import_folder))
        return {request: os.fsdecode(path) for request in requests if (path := read_if_present(request))}
