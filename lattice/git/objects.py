"""Reads and writes git objects (blobs, trees and commits) by id, whether packed or loose."""

import errno
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from lattice.errors import StoreDamaged
from lattice.git.entries import (
    BLOB,
    TREE,
    TYPE_NAMES,
    encode_entry,
    entry_type,
    object_id,
    streamed_entry,
    streamed_object_id,
)
from lattice.git.packs import BLOCK_BYTES, PackFile
from lattice.git.refs import ObjectId
from lattice.git.trees import Tree, decode_tree, encode_tree
from lattice.system.blocks import file_blocks
from lattice.system.files import ensure_directory, list_names, read_if_present
from objects_format import codec
from objects_format.errors import FormatError

if TYPE_CHECKING:
    from lattice.git.pack_writer import PackWriter

T = TypeVar("T")

_RECENT_BYTES = 8 * 1024 * 1024
"""How much of the newly written objects is kept in memory, since indexing soon reads them again."""

_READ_ATTEMPTS = 3
_KINDS = {name: kind for kind, name in TYPE_NAMES.items()}


class Objects:
    """A repository's `objects/` folder. Writing is possible inside `writing()`. Not thread-safe."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pack_folder = folder / "pack"
        self.unreadable_packs: list[Path] = []
        self.mends = False
        """Whether `write` checks a stored copy, and replaces a damaged one. Reset when `writing()` ends."""
        self._packs: dict[str, PackFile] = {}
        self._has_loose = False
        self._readers: list[Callable[[ObjectId], tuple[int, bytes] | None]] = []
        self._recent: dict[ObjectId, tuple[int, bytes]] = {}
        self._recent_bytes = 0
        self._writer: PackWriter | None = None
        self._cached_tree = lru_cache(maxsize=8192)(self._read_tree)
        self.refresh()

    def refresh(self) -> None:
        """Notices the packs that other processes have added and removed."""
        opened = None
        # A repack may swap the packs between the listing and the opening, so the listing must hold still.
        while (listed := list_names(self.pack_folder)) != opened:
            self._open({name.removesuffix(".idx") for name in listed if name.endswith(".idx")})
            opened = listed

    def _open(self, names: set[str]) -> None:
        for name in self._packs.keys() - names:
            self._packs.pop(name).close()
        self.unreadable_packs = []
        for name in names - self._packs.keys():
            path = self.pack_folder / f"{name}.pack"
            try:
                self._packs[name] = PackFile(path)
            except Exception as error:  # dulwich reports a broken index in many ways.
                if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
                    raise  # Too many files are open, and the pack is not to blame.
                if path.with_suffix(".idx").exists():  # Otherwise a repack has just removed it.
                    self.unreadable_packs.append(path)
        self._packs = dict(sorted(self._packs.items(), key=lambda item: -item[1].size))
        self._has_loose = bool(self._loose_folders())
        self._readers = [pack.find for pack in self._packs.values()]
        if self._has_loose:
            self._readers.append(self._read_loose)

    def reopen(self) -> None:
        """Does what `refresh` does, and also notices a pack or index that was replaced in place."""
        self.close()
        self.refresh()

    @property
    def packs(self) -> list[PackFile]:
        """The open packs, largest first."""
        return list(self._packs.values())

    def names(self) -> set[ObjectId]:
        """Returns the id of every object."""
        return {name for pack in self.packs for name in pack.names()}.union(self.loose())

    def loose(self) -> Iterator[ObjectId]:
        """Yields the ids of the objects that lie in files of their own. Only plain git writes those."""
        for prefix in self._loose_folders():
            for rest in list_names(self.folder / prefix):
                if len(prefix + rest) == 40:
                    yield (prefix + rest).encode()

    def _loose_folders(self) -> list[str]:
        """Returns the folders of loose objects, which are named after the first two digits of an id."""
        return [name for name in list_names(self.folder) if len(name) == 2]

    def loose_path(self, name: ObjectId) -> Path:
        return self.folder / name[:2].decode() / name[2:].decode()

    def __contains__(self, name: ObjectId) -> bool:
        if self._writer is not None and name in self._writer.places:
            return True
        for pack in self._packs.values():
            if pack.offset(name) is not None:
                return True
        return self._has_loose and self.loose_path(name).exists()

    def read(self, name: ObjectId, *, check: bool = False) -> tuple[int, bytes]:
        """Returns an object's type and bytes, from its first readable copy.

        With `check`, a copy counts only if it hashes to `name`.
        """
        if not check and name in self._recent:
            return self._recent[name]
        for attempt in range(_READ_ATTEMPTS):
            if attempt:  # A repack may have moved the object.
                self.refresh()
            if found := self._first_copy(name, check):
                return found
        state = "damaged" if name in self else "missing"
        raise StoreDamaged(f"The object {name.decode()} is {state}.", object=name)

    def _first_copy(self, name: ObjectId, check: bool) -> tuple[int, bytes] | None:
        """Looks in the unfinished pack, then in the other packs, then among the loose objects."""
        if self._writer is not None and name in self._writer.places:
            found = self._writer.read(name)
            if not check or object_id(*found) == name:
                return found
        for read in self._readers:
            try:
                copy = read(name)
            except Exception:  # noqa: BLE001 - damage has a dozen errors; each means that this copy is no good.
                continue
            if copy and (not check or object_id(*copy) == name):
                return copy
        return None

    def _read_loose(self, name: ObjectId) -> tuple[int, bytes] | None:
        packed = read_if_present(self.loose_path(name))
        if not packed:
            return None
        header, _, data = zlib.decompress(packed).partition(b"\0")
        return _KINDS[header.partition(b" ")[0]], data

    def read_as(self, kind: int, name: ObjectId) -> bytes:
        """Returns an object's bytes. Raises `StoreDamaged` if it is not of the type `kind`."""
        found, data = self.read(name)
        if found != kind:
            raise StoreDamaged(f"The object {name.decode()} is not a {TYPE_NAMES[kind].decode()}.")
        return data

    def is_tree(self, name: ObjectId) -> bool:
        """Returns whether an object is a tree. A blob in a pack is not unpacked for that."""
        if self._writer is not None and name in self._writer.places:
            return entry_type(self._writer.entry_start(name)) == TREE
        start = next(filter(None, (pack.entry_start(name) for pack in self._packs.values())), None)
        return not (start and entry_type(start) == BLOB) and self.read(name)[0] == TREE

    def blob(self, name: ObjectId) -> bytes:
        return self.read_as(BLOB, name)

    def blob_blocks(self, name: ObjectId) -> Iterator[bytes]:
        """Yields a blob in blocks, so that a large blob is never in memory whole."""
        yielded_bytes = 0
        # If this copy is damaged or a repack closes it, `blob` finds another or names the fault.
        with suppress(zlib.error, OSError, ValueError, IndexError):
            for pack in self.packs:
                if blocks := pack.blocks(name):
                    for block in blocks:
                        yielded_bytes += len(block)
                        yield block
                    return
        yield self.blob(name)[yielded_bytes:]

    def node(self, name: ObjectId, kind: type[T]) -> T:
        """Reads a blob of JSON as the type `kind`."""
        try:
            return codec.decode(self.blob(name), kind)
        except FormatError as error:
            raise StoreDamaged(f"The object {name.decode()} is {error}.") from error

    def tree(self, name: ObjectId | None) -> Tree:
        """Returns a tree's entries. None gives no entries, since empty directories are never stored."""
        return self._cached_tree(name) if name else {}

    def _read_tree(self, name: ObjectId) -> Tree:
        return decode_tree(name, self.read_as(TREE, name))

    def entry(self, tree: ObjectId, name: str) -> ObjectId:
        """Returns an entry that the format requires. Raises `StoreDamaged` if the tree lacks it."""
        found = self.tree(tree).get(name)
        if found is None:
            raise StoreDamaged(f"The tree {tree.decode()} lacks {name}.")
        return found

    @contextmanager
    def writing(self) -> Iterator["PackWriter"]:
        """Gathers new objects in one pack, which is dropped unless the caller finishes it."""
        from lattice.git.pack_writer import PackWriter  # A search writes nothing.

        self.refresh()
        writer = self._writer = PackWriter(ensure_directory(self.pack_folder), self._close_pack)
        try:
            yield writer
        finally:
            self._writer = None
            self.mends = False
            writer.discard()
            self._cached_tree.cache_clear()
            self._forget_recent()
            self.refresh()

    @property
    def is_writing(self) -> bool:
        """Whether there may be objects that no other process can read yet."""
        return self._writer is not None

    def _close_pack(self, path: Path) -> None:
        if pack := self._packs.pop(path.stem, None):
            pack.close()

    def write(self, kind: int, data: bytes, *, mend: bool = False) -> ObjectId:
        """Adds an object to the unfinished pack unless the store has it, and returns its id.

        With `mend`, a stored copy counts only if it is sound.
        """
        assert self._writer is not None, "write inside Objects.writing()"
        name = object_id(kind, data)
        if name not in self or ((mend or self.mends) and not self._first_copy(name, check=True)):
            self._writer.append(name, encode_entry(kind, data))
        if self._recent_bytes > _RECENT_BYTES:
            self._forget_recent()
        self._recent[name] = kind, data
        self._recent_bytes += len(data)
        return name

    def _forget_recent(self) -> None:
        self._recent.clear()
        self._recent_bytes = 0

    def write_blob(self, data: bytes) -> ObjectId:
        return self.write(BLOB, data)

    def write_blob_file(self, path: Path) -> ObjectId:
        """Stores a file as one blob, in bounded memory. A damaged stored copy is replaced."""
        assert self._writer is not None, "write inside Objects.writing()"
        size = path.stat().st_size
        name = streamed_object_id(BLOB, size, file_blocks(path, BLOCK_BYTES))
        if name in self._writer.places or self._has_sound_blob(name, size):
            return name
        if size <= _RECENT_BYTES:
            self._writer.append(name, encode_entry(BLOB, path.read_bytes()))
        else:
            self._writer.append_pieces(name, streamed_entry(BLOB, size, file_blocks(path, BLOCK_BYTES)))
        return name

    def _has_sound_blob(self, name: ObjectId, size: int) -> bool:
        with suppress(StoreDamaged):
            return name in self and streamed_object_id(BLOB, size, self.blob_blocks(name)) == name
        return False

    def write_node(self, node: object) -> ObjectId:
        """Stores a value as a blob of JSON."""
        return self.write(BLOB, codec.encode(node))

    def write_tree(self, tree: Tree) -> ObjectId:
        return self.write(TREE, encode_tree(tree))

    def close(self) -> None:
        self._readers = []
        while self._packs:
            self._packs.popitem()[1].close()
