"""`pending/unfinished/`: output that `put` or `run` is still writing, or was writing when it was killed.

Each output is three files of one stem: the cleaned output so far, a description of the call, and a
lock that its writer holds while it lives. They are changed only under the journal's lock, and opened
afresh for each change, so that `redact` can replace them while the command still runs.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from lattice.errors import StoreBusy
from lattice.store.files import list_names, write_atomically
from lattice.store.lock import locked
from objects_format import codec
from objects_format.content import Observation
from objects_format.errors import FormatError


class UnfinishedOutput:
    def __init__(self, stem: Path) -> None:
        self.output = stem.with_suffix(".output")
        self.description = stem.with_suffix(".call")
        self._lock = stem.with_suffix(".flock")

    def claim(self) -> AbstractContextManager[None]:
        """Marks this output as having a live writer. Raises `StoreBusy` if it has one already."""
        return locked(self._lock, timeout=0)

    def is_abandoned(self) -> bool:
        with suppress(StoreBusy), self.claim():
            return True
        return False

    def begin(self, call: Observation) -> None:
        """`call` has no id, artifact or size yet."""
        write_atomically(self.description, codec.encode(call), durable=False)
        self.output.touch()

    def call(self) -> Observation | None:
        with suppress(OSError, FormatError):
            return codec.decode(self.description.read_bytes(), Observation)
        return None

    def append(self, data: bytes) -> None:
        """Adds all of `data` or none. Raises `FileNotFoundError` if `forget` has deleted the output."""
        size = self.output.stat().st_size
        try:
            with self.output.open("ab") as file:
                file.write(data)
        except OSError:
            os.truncate(self.output, size)
            raise

    def delete(self) -> None:
        self.output.unlink(missing_ok=True)
        self.description.unlink(missing_ok=True)
        with suppress(OSError):  # Windows refuses while the writer holds the lock.
            self._lock.unlink()


def unfinished_outputs(folder: Path) -> Iterator[UnfinishedOutput]:
    stems = {name.partition(".")[0] for name in list_names(folder)}
    return (UnfinishedOutput(folder / stem) for stem in sorted(stems) if stem)
