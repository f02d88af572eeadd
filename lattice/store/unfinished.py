"""`pending/unfinished/`: output that `put` or `run` is still writing, or was writing when it was killed.

Each output is four files of one stem: the cleaned output that is final, a tail of the latest lines, whose
cleaning may still change, a description of the call, and a lock that the writer holds while it lives.
They are changed only under the journal's lock, and opened afresh for each change, so that `redact` can
replace them while the command still runs.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from lattice.errors import StoreBusy
from lattice.store.set_aside import clean_file
from lattice.system.files import list_names, read_if_present, write_atomically
from lattice.system.lock import locked
from objects_format import codec
from objects_format.content import Observation
from objects_format.errors import FormatError


class UnfinishedOutput:
    def __init__(self, stem: Path) -> None:
        self.output = stem.with_suffix(".output")
        self._description = stem.with_suffix(".call")
        self._tail = stem.with_suffix(".tail")
        self._lock = stem.with_suffix(".flock")

    def claim(self) -> AbstractContextManager[None]:
        """Marks this output as having a live writer. Raises `StoreBusy` if it has one already."""
        return locked(self._lock, timeout=0)

    def is_abandoned(self) -> bool:
        with suppress(StoreBusy), self.claim():
            return True
        return False

    def begin(self, call: Observation) -> None:
        """`call` has no artifact or size yet."""
        write_atomically(self._description, codec.encode(call), durable=False)
        self.output.touch()

    def call(self) -> Observation | None:
        with suppress(OSError, FormatError):
            return codec.decode(self._description.read_bytes(), Observation)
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

    def set_tail(self, data: bytes) -> None:
        """The tail records the size of the output that it follows, and so lapses when that grows."""
        write_atomically(self._tail, b"%d\n%b" % (self.output.stat().st_size, data), durable=False)

    def tail(self) -> bytes:
        follows, _, data = (read_if_present(self._tail) or b"").partition(b"\n")
        return data if follows == b"%d" % self.output.stat().st_size else b""

    def clean(self, clean: Callable[[bytes], bytes]) -> None:
        if self._description.exists():
            clean_file(self._description, clean)
        if self.output.exists():
            tail = self.tail()
            clean_file(self.output, clean)
            self.set_tail(clean(tail))
        else:
            self._tail.unlink(missing_ok=True)

    def delete(self) -> None:
        self._tail.unlink(missing_ok=True)
        self.output.unlink(missing_ok=True)
        self._description.unlink(missing_ok=True)
        with suppress(OSError):  # Windows refuses while the writer holds the lock.
            self._lock.unlink()


def unfinished_outputs(folder: Path) -> Iterator[UnfinishedOutput]:
    stems = {name.partition(".")[0] for name in list_names(folder)}
    return (UnfinishedOutput(folder / stem) for stem in sorted(stems) if stem)
