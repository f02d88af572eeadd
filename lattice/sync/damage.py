"""Notices damage to this store before a pull, at a cost that follows what changed since the last one.

Files that are new or were touched are read in full. The rest only have their checksums tested, and
only once a day, which is how rot that leaves no trace in the file system gets noticed.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha1
from pathlib import Path

from msgspec import Struct, field

from lattice.errors import StoreDamaged
from lattice.git.entries import COMMIT, TREE, decode_entry, is_whole, object_id
from lattice.git.links import reachable
from lattice.git.packs import PackFile
from lattice.git.refs import ObjectId
from lattice.history.ancestry import commits_since
from lattice.store.repository import Repository
from lattice.sync.additions import Additions
from lattice.sync.state import local_tips
from lattice.system import clock
from lattice.system.files import read_if_present, write_atomically
from objects_format import codec
from objects_format.errors import FormatError


class _LastScan(Struct, frozen=True):
    """The store as it was when last found sound. `time` is that of the last full scan."""

    time: int = 0
    head: str = ""
    objects: int = 0
    file_stats: dict[str, list[int]] = field(default_factory=dict, name="stamps")


class DamageScan:
    """One check of the store's objects. With `thorough`, the result of the last check is ignored."""

    def __init__(self, repository: Repository, *, thorough: bool = False) -> None:
        self.damaged: list[Path] = []
        """The packs and loose objects that `finds_damage` found damaged."""
        self._repository = repository
        self._objects = repository.objects
        self._path = repository.cache_folder / "sound.json"
        self._last = _LastScan() if thorough else self._read_last_scan()
        self._full_scan_is_due = not 0 <= clock.now() - self._last.time < clock.DAY

    def finds_damage(self) -> bool:
        """Returns whether a file is damaged or an object is missing, and sets `damaged`."""
        self.damaged = self.damaged_files()
        return bool(self.damaged) or not self._is_complete()

    def damaged_files(self) -> list[Path]:
        """Returns the packs and loose objects that fail their checks."""
        objects = self._objects
        objects.reopen()
        packs = [pack.path for pack in objects.packs if not self._is_sound(pack)]
        loose = [objects.loose_path(name) for name in objects.loose() if not self._is_sound_loose(name)]
        return [*objects.unreadable_packs, *packs, *loose]

    def record(self) -> None:
        """Saves the present state as sound.

        All that was written since the scan must have been checked.
        """
        head = local_tips(self._repository).head or b""
        time = clock.now() if self._full_scan_is_due else self._last.time
        with suppress(OSError):
            file_stats = {path.name: _file_stat(path) for path in self._files()}
            record = _LastScan(
                time=time, head=head.decode(), objects=self._count_objects(), file_stats=file_stats
            )
            self._path.parent.mkdir(exist_ok=True)
            write_atomically(self._path, codec.encode(record), durable=False)

    def _read_last_scan(self) -> _LastScan:
        with suppress(FormatError):
            return codec.decode(read_if_present(self._path) or b"", _LastScan)
        return _LastScan()

    def _files(self) -> list[Path]:
        packs = [pack.path.with_suffix(end) for pack in self._objects.packs for end in (".pack", ".idx")]
        return [*packs, *map(self._objects.loose_path, self._objects.loose())]

    def _is_unchanged(self, *paths: Path) -> bool:
        return all(self._last.file_stats.get(path.name) == _file_stat(path) for path in paths)

    def _is_sound(self, pack: PackFile) -> bool:
        with suppress(Exception):  # Damage surfaces as any of a dozen errors.
            if self._is_unchanged(pack.path, pack.path.with_suffix(".idx")):
                return not self._full_scan_is_due or pack.is_intact()
            return pack.is_intact() and self._hashes_match(pack)
        return False

    def _hashes_match(self, pack: PackFile) -> bool:
        """Returns whether each whole object in the pack hashes to its name.

        Deltas are left to the checksums: git and lattice both hash an object as they make its delta.
        """
        done = 0
        for name, entry in pack.entries():
            if entry is None or (is_whole(entry) and object_id(*decode_entry(entry)) != name):
                return False
            done += len(entry)
            self._repository.progress("Looking for damage", done, pack.size)
        return True

    def _is_sound_loose(self, name: ObjectId) -> bool:
        path = self._objects.loose_path(name)
        if self._is_unchanged(path) and not self._full_scan_is_due:
            return True
        # Read the file itself, because `Objects` would fall back on a packed copy.
        with suppress(zlib.error):
            data = zlib.decompress(path.read_bytes())
            return sha1(data, usedforsecurity=False).hexdigest() == name.decode()
        return False

    def _is_complete(self) -> bool:
        """Returns whether every object that the refs lead to is present."""
        with suppress(StoreDamaged):
            return all(name in self._objects for name in self._objects_to_check())
        return False

    def _objects_to_check(self) -> Iterable[ObjectId]:
        """Returns only the new objects, unless a full scan is due or the count shows that old ones are gone.

        The count is compared, and not the list of packs, because packs get merged.
        """
        if not self._full_scan_is_due:
            tips = local_tips(self._repository)
            added = self._added_since_last_scan(tips.head)
            if self._count_objects() >= self._last.objects + len(added):
                return [*added, *reachable(self._objects.read, ((tree, TREE) for tree in tips.set_trees()))]
        commits = self._repository.refs.own().values()
        return reachable(self._objects.read, ((name, COMMIT) for name in commits))

    def _added_since_last_scan(self, head: ObjectId | None) -> set[ObjectId]:
        last_head = self._last.head.encode()
        old_packs = [pack for pack in self._objects.packs if self._is_unchanged(pack.path)]
        additions = Additions(self._objects, known=lambda name: any(pack.offset(name) for pack in old_packs))
        for commit in commits_since(self._objects, head, lambda commit: commit.name == last_head):
            additions.add_commit(commit)
        return additions.names

    def _count_objects(self) -> int:
        return sum(map(_entries_in, self._objects.packs)) + sum(1 for _ in self._objects.loose())


def _file_stat(path: Path) -> list[int]:
    """Returns the size and the times by which a change to the file is noticed."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _entries_in(pack: PackFile) -> int:
    """Returns the number of objects that the pack's header states."""
    with pack.path.open("rb") as file:
        return int.from_bytes(file.read(12)[8:])
