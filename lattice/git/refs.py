"""The store's refs, all kept in git's `packed-refs` file, and a copy of them.

A removal moves history and the removal list together. With every ref in one file that is a single
rename, and a kill leaves no `.lock` file to clean up; dulwich's refs offer neither.

The copy, `refs.copy`, is written after `packed-refs`. A kill, or release 1.0.0, can leave it
behind. It is never ahead unless `packed-refs` has been damaged.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lattice.errors import StoreBusy, StoreDamaged
from lattice.system.files import read_if_present, remove_file, sync_directory, write_atomically

ObjectId = bytes
"""A git object's SHA-1, as 40 hex digits."""


class RefMove(NamedTuple):
    """A ref's expected value and its next value. None means that the ref does not exist."""

    old: ObjectId | None
    new: ObjectId | None


MAIN = "refs/heads/main"
REMOVALS = "refs/lattice/removals"
TAGS = "refs/lattice/tags"
STORE_REFS = (MAIN, REMOVALS, TAGS)

REPAIR = "Run `lattice repair`, and then `lattice add --all` for the logs that had to wait."

# These are compiled on first use, because `put` needs only some of them.
_OBJECT_ID = rb"[0-9a-f]{40}"
_REF_LINE = rb"(?m)^([0-9a-f]{40}) (refs/[^\0- ]+)$"
_WELL_FORMED = rb"(?:# pack-refs with:.*\n)?(?:[0-9a-f]{40} refs/[^\0- ]+\n|\^[0-9a-f]{40}\n)*"
_NO_REFS = b"# pack-refs with: sorted \n"
"""git's header. Some of its readers fail on an empty file."""
_COPY_HEADER = b"# A second record of lattice's refs, for `lattice repair`.\n"


class Refs:
    """Reads and moves the refs of one store."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self.packed_file = store / "packed-refs"
        self._copy_file = store / "refs.copy"

    def get(self, name: str) -> ObjectId | None:
        """Returns a ref's value, or None.

        A loose ref, which only plain git writes, wins as it does in git.
        """
        loose = read_if_present(self._store / name)
        value = self._read_packed().get(name) if loose is None else loose.strip()
        if value is not None and not re.fullmatch(_OBJECT_ID, value):
            raise StoreDamaged(f"The ref {name} does not name an object.", REPAIR)
        return value

    def own(self) -> dict[str, ObjectId]:
        """Returns those of lattice's three refs that exist, from a single read of `packed-refs`."""
        packed = self._read_packed()
        found = {}
        for name in STORE_REFS:
            is_loose = (self._store / name).exists()
            value = self.get(name) if is_loose else packed.get(name)
            if value:
                found[name] = value
        return found

    def update(self, changes: Mapping[str, tuple[ObjectId | None, ObjectId | None]]) -> None:
        """Moves each ref from its old value to its new one, all or none. Needs the writer's lock."""
        for name, (old, _) in changes.items():
            if self.get(name) != old:
                raise StoreBusy(f"The ref {name} moved while lattice was writing.", "Run the command again.")
            if old and (self._store / name).exists():
                self._pack_loose(name, old)
        self._write_packed({name: new for name, (_, new) in changes.items()})
        with suppress(OSError):  # The refs have moved. The next writer brings the copy up to date.
            self.save_copy()

    def reset(self, values: Mapping[str, ObjectId]) -> None:
        """Overwrites lattice's refs with `values`, whatever they were, and leaves the copy as it is."""
        self._write_packed({name: values.get(name) for name in STORE_REFS})
        for name in STORE_REFS:
            remove_file(self._store / name)

    def create(self) -> None:
        """Writes an empty `packed-refs` if there is none, so that a missing file later means a loss.

        Needs the writer's lock.
        """
        if not read_if_present(self.packed_file):
            write_atomically(self.packed_file, _NO_REFS)

    def copy(self) -> dict[str, ObjectId] | None:
        """Returns the refs in `refs.copy`, or None if there is no such file."""
        data = read_if_present(self._copy_file) or b""
        return _decode(data) if data.startswith(_COPY_HEADER) else None

    def save_copy(self) -> None:
        """Brings `refs.copy` up to date.

        Call it under the writer's lock, and only when the refs are known to be sound.
        """
        if (current := self.own()) != self.copy():
            write_atomically(self._copy_file, _COPY_HEADER + _encode(current))

    def is_malformed(self) -> bool:
        """Returns whether git would refuse `packed-refs`, as it does if the file ends within a line."""
        return not re.fullmatch(_WELL_FORMED, read_if_present(self.packed_file) or b"")

    def others(self) -> dict[str, ObjectId]:
        """Returns the refs that someone made with plain git."""
        found = self._read_packed() | {
            path.relative_to(self._store).as_posix(): path.read_bytes().strip()
            for path in self._loose_files()
        }
        return {
            name: value
            for name, value in found.items()
            if name not in STORE_REFS and re.fullmatch(_OBJECT_ID, value)
        }

    def broken_loose_files(self) -> list[Path]:
        """Returns the files under `refs/` that name neither an object nor another ref."""
        contents = {path: path.read_bytes().strip() for path in self._loose_files()}
        return [
            path
            for path, value in contents.items()
            if not re.fullmatch(_OBJECT_ID, value) and not value.startswith(b"ref: ")
        ]

    def _loose_files(self) -> list[Path]:
        return [p for p in (self._store / "refs").rglob("*") if p.is_file() and p.suffix != ".lock"]

    def _pack_loose(self, name: str, value: ObjectId) -> None:
        """Moves a loose ref into `packed-refs`, where it would otherwise hide the next value."""
        self._write_packed({name: value})
        remove_file(self._store / name)
        sync_directory((self._store / name).parent)

    def _read_packed(self) -> dict[str, ObjectId]:
        return _decode(read_if_present(self.packed_file) or b"")

    def _write_packed(self, changes: Mapping[str, ObjectId | None]) -> None:
        write_atomically(self.packed_file, _encode({**self._read_packed(), **changes}) or _NO_REFS)


def _decode(data: bytes) -> dict[str, ObjectId]:
    """Parses the lines of `packed-refs`.

    An unfinished last line is dropped, since it may name the wrong ref.
    """
    whole_lines = data.rpartition(b"\n")[0]
    return {
        name.decode("utf-8", "surrogateescape"): value for value, name in re.findall(_REF_LINE, whole_lines)
    }


def _encode(refs: Mapping[str, ObjectId | None]) -> bytes:
    return b"".join(
        b"%s %s\n" % (value, name.encode("utf-8", "surrogateescape"))
        for name, value in sorted(refs.items())
        if value
    )
