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
from lattice.system.files import list_names, read_if_present, remove_file, write_atomically
from lattice.system.lock import locked
from objects_format import codec
from objects_format.content import Observation
from objects_format.errors import FormatError


class UnfinishedOutput:
    """The four files of one output."""

    def __init__(self, stem: Path) -> None:
        self.output = stem.with_suffix(".output")
        self._description = stem.with_suffix(".call")
        self._tail = stem.with_suffix(".tail")
        self._lock = stem.with_suffix(".flock")

    def claim(self) -> AbstractContextManager[None]:
        """Marks this output as having a live writer. Raises `StoreBusy` if it has one already."""
        return locked(self._lock, timeout=0)

    def is_abandoned(self) -> bool:
        """Returns whether the writer has gone, which shows in its lock being free."""
        with suppress(StoreBusy), self.claim():
            return True
        return False

    def begin(self, call: Observation) -> None:
        """Creates the files. `call` describes the tool call, and has no artifact or size yet."""
        write_atomically(self._description, codec.encode(call), durable=False)
        self.output.touch()

    def call(self) -> Observation | None:
        """Returns the description given to `begin`, or None if it cannot be read."""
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
        """Saves the latest lines, with the size of the output that they follow.

        Once the output grows, the tail is out of date.
        """
        write_atomically(self._tail, b"%d\n%b" % (self.output.stat().st_size, data), durable=False)

    def tail(self) -> bytes:
        """Returns the saved tail, or nothing if it is out of date."""
        output_size, _, data = (read_if_present(self._tail) or b"").partition(b"\n")
        return data if output_size == b"%d" % self.output.stat().st_size else b""

    def clean(self, clean: Callable[[bytes], bytes]) -> None:
        """Passes the description, the output and the tail through `clean`."""
        if self._description.exists():
            clean_file(self._description, clean)
        if self.output.exists():
            tail = self.tail()
            clean_file(self.output, clean)
            self.set_tail(clean(tail))
        else:
            remove_file(self._tail)

    def delete(self) -> None:
        remove_file(self._tail)
        remove_file(self.output)
        remove_file(self._description)
        self.delete_lock()

    def delete_lock(self) -> None:
        """Deletes the lock's file. Windows refuses while the writer holds it, so the writer tries again."""
        with suppress(OSError):
            self._lock.unlink()


def unfinished_outputs(folder: Path) -> Iterator[UnfinishedOutput]:
    """Yields each output that has any file in `folder`."""
    stems = {name.partition(".")[0] for name in list_names(folder)}
    return (UnfinishedOutput(folder / stem) for stem in sorted(stems) if stem)
