"""Notices damage to this store before a pull, at a cost that follows what changed since the last one.

Files that are new or were touched are read in full. The rest only have their checksums tested, and
only once a day, which is how rot that leaves no trace in the file system gets noticed.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha1
from pathlib import Path

from msgspec import Struct

from lattice.errors import StoreDamaged
from lattice.git.links import reachable
from lattice.git.packs import COMMIT, TREE, PackFile, decode_entry, is_whole, object_id
from lattice.git.refs import ObjectId
from lattice.history.ancestry import commits_since
from lattice.store.repository import Repository
from lattice.sync.additions import Additions
from lattice.sync.state import local_tips, store_refs
from lattice.system import clock
from lattice.system.files import read_if_present, write_atomically
from objects_format import codec
from objects_format.errors import FormatError


class _Record(Struct, frozen=True):
    """The store as it was when last found sound. `time` is that of the last look at everything."""

    time: int = 0
    head: str = ""
    objects: int = 0
    stamps: dict[str, list[int]] = {}


class DamageScan:
    def __init__(self, repository: Repository, *, thorough: bool = False) -> None:
        self.flawed: list[Path] = []
        """The packs and loose objects that `finds_damage` found fault with."""
        self._repository = repository
        self._objects = repository.objects
        self._path = repository.cache_folder / "sound.json"
        self._last = _Record() if thorough else self._recall()
        self._is_due = not 0 <= clock.now() - self._last.time < clock.DAY

    def finds_damage(self) -> bool:
        self.flawed = self.flawed_files()
        return bool(self.flawed) or not self._is_complete()

    def flawed_files(self) -> list[Path]:
        objects = self._objects
        objects.reopen()
        packs = [pack.path for pack in objects.packs if not self._is_sound(pack)]
        loose = [objects.loose_path(name) for name in objects.loose() if not self._is_sound_loose(name)]
        return [*objects.unreadable_packs, *packs, *loose]

    def record(self) -> None:
        """Call it when all that was written since `finds_damage` has been checked."""
        head = local_tips(self._repository).head or b""
        time = clock.now() if self._is_due else self._last.time
        with suppress(OSError):
            stamps = {path.name: _stamp(path) for path in self._files()}
            record = _Record(time, head.decode(), self._count(), stamps)
            self._path.parent.mkdir(exist_ok=True)
            write_atomically(self._path, codec.encode(record), durable=False)

    def _recall(self) -> _Record:
        with suppress(FormatError):
            return codec.decode(read_if_present(self._path) or b"", _Record)
        return _Record()

    def _files(self) -> list[Path]:
        packs = [pack.path.with_suffix(end) for pack in self._objects.packs for end in (".pack", ".idx")]
        return [*packs, *map(self._objects.loose_path, self._objects.loose())]

    def _is_untouched(self, *paths: Path) -> bool:
        return all(self._last.stamps.get(path.name) == _stamp(path) for path in paths)

    def _is_sound(self, pack: PackFile) -> bool:
        with suppress(Exception):  # Damage surfaces as any of a dozen errors.
            if self._is_untouched(pack.path, pack.path.with_suffix(".idx")):
                return not self._is_due or pack.is_intact()
            return pack.is_intact() and self._holds_what_it_says(pack)
        return False

    def _holds_what_it_says(self, pack: PackFile) -> bool:
        """Deltas are left to the checksums: only plain git writes them, and it hashes what it packs."""
        done = 0
        for name, entry in pack.entries():
            if entry is None or (is_whole(entry) and object_id(*decode_entry(entry)) != name):
                return False
            done += len(entry)
            self._repository.progress("Looking for damage", done, pack.size)
        return True

    def _is_sound_loose(self, name: ObjectId) -> bool:
        path = self._objects.loose_path(name)
        if self._is_untouched(path) and not self._is_due:
            return True
        with suppress(zlib.error):  # Not through `Objects`, which would fall back on a packed copy.
            data = zlib.decompress(path.read_bytes())
            return sha1(data, usedforsecurity=False).hexdigest() == name.decode()
        return False

    def _is_complete(self) -> bool:
        """Whether all that the refs lead to is there."""
        with suppress(StoreDamaged):
            return all(name in self._objects for name in self._in_doubt())
        return False

    def _in_doubt(self) -> Iterable[ObjectId]:
        """What is new since the last look. A count vouches for the rest, through any merging of packs."""
        if not self._is_due:
            tips, base = local_tips(self._repository), self._last.head.encode()
            untouched = [pack for pack in self._objects.packs if self._is_untouched(pack.path)]
            added = Additions(self._objects, lambda name: any(pack.offset(name) for pack in untouched))
            for commit in commits_since(self._objects, tips.head, lambda commit: commit.name == base):
                added.add_commit(commit)
            if self._count() >= self._last.objects + len(added.names):
                return [*added.names, *reachable(self._objects.read, ((t, TREE) for t in tips.ledgers()))]
        commits = store_refs(self._repository.refs).values()
        return reachable(self._objects.read, ((name, COMMIT) for name in commits))

    def _count(self) -> int:
        return sum(map(_entries_in, self._objects.packs)) + sum(1 for _ in self._objects.loose())


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _entries_in(pack: PackFile) -> int:
    with pack.path.open("rb") as file:
        return int.from_bytes(file.read(12)[8:])
