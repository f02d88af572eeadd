"""The store's refs, all kept in git's `packed-refs` file.

A removal moves history and the removal list together. With every ref in one file that is a single
rename, and a kill leaves no `.lock` file to clean up; dulwich's refs offer neither.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from lattice.errors import StoreBusy, StoreDamaged
from lattice.store.files import list_names, read_if_present, sync_directory, write_atomically

ObjectId = bytes
"""A git object's SHA-1, as 40 hex digits."""

MAIN = "refs/heads/main"
REMOVALS = "refs/lattice/removals"
TAGS = "refs/lattice/tags"

_OBJECT_ID = re.compile(rb"[0-9a-f]{40}")
_NO_REFS = b"# pack-refs with: sorted \n"
"""git's header. Some of its readers fail on an empty file."""


class Refs:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._packed = store / "packed-refs"

    def get(self, name: str) -> ObjectId | None:
        """A loose ref, which only plain git writes, wins as it does in git."""
        loose = read_if_present(self._store / name)
        value = self._read_packed().get(name) if loose is None else loose.strip()
        if value is not None and not _OBJECT_ID.fullmatch(value):
            raise StoreDamaged(
                f"The ref {name} does not name an object.", "Clone the store again from a remote."
            )
        return value

    def update(self, changes: Mapping[str, tuple[ObjectId | None, ObjectId | None]]) -> None:
        """Moves each ref from its old value to its new one, all or none. Needs the writer's lock."""
        for name, (old, _) in changes.items():
            if self.get(name) != old:
                raise StoreBusy(f"The ref {name} moved while lattice was writing.", "Run the command again.")
            if old and (self._store / name).exists():
                self._pack_loose(name, old)
        self._write_packed({name: new for name, (_, new) in changes.items()})

    def create(self) -> None:
        """Writes the file before any ref, so that its absence means a loss. Needs the writer's lock."""
        if not self._packed.exists():
            write_atomically(self._packed, _NO_REFS)

    def are_lost(self) -> bool:
        if self._packed.exists() or self.get(MAIN):
            return False
        return any(name.endswith(".idx") for name in list_names(self._store / "objects" / "pack"))

    def require(self) -> None:
        """Without its refs a store looks empty: an `add` would hide the loss, and `gc` make it final."""
        if self.are_lost():
            raise StoreDamaged(
                f"The store has objects, but {self._packed} is missing.",
                "Restore that file, or run `lattice pull`. To start the history anew, create it empty.",
            )

    def others(self) -> dict[str, ObjectId]:
        """Refs that someone made with plain git."""
        loose = (
            path for path in (self._store / "refs").rglob("*") if path.is_file() and path.suffix != ".lock"
        )
        found = self._read_packed() | {
            p.relative_to(self._store).as_posix(): p.read_bytes().strip() for p in loose
        }
        return {n: v for n, v in found.items() if n not in (MAIN, REMOVALS, TAGS) and _OBJECT_ID.fullmatch(v)}

    def _pack_loose(self, name: str, value: ObjectId) -> None:
        self._write_packed({name: value})
        (self._store / name).unlink()
        sync_directory((self._store / name).parent)

    def _read_packed(self) -> dict[str, ObjectId]:
        lines = (read_if_present(self._packed) or b"").splitlines()
        rows = (line.partition(b" ") for line in lines if line and not line.startswith((b"#", b"^")))
        return {name.decode("utf-8", "surrogateescape"): value for value, _, name in rows}

    def _write_packed(self, changes: Mapping[str, ObjectId | None]) -> None:
        refs = sorted({**self._read_packed(), **changes}.items())
        lines = (
            b"%s %s\n" % (value, name.encode("utf-8", "surrogateescape")) for name, value in refs if value
        )
        write_atomically(self._packed, b"".join(lines))
