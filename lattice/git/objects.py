"""Git objects by id: blobs, trees and commits, packed or loose."""

import re
import zlib
from binascii import hexlify, unhexlify
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from lattice.errors import StoreDamaged
from lattice.git.packs import (
    BLOB,
    BLOCK_BYTES,
    TREE,
    TYPE_NAMES,
    PackFile,
    PackWriter,
    encode_entry,
    object_id,
    streamed_entry,
    streamed_object_id,
)
from lattice.git.refs import ObjectId
from lattice.system.files import ensure_directory, list_names, read_if_present
from objects_format import codec
from objects_format.errors import FormatError

T = TypeVar("T")

Tree = Mapping[str, ObjectId]
"""A directory. The name of a subdirectory ends in "/", which also makes names sort as git sorts them."""

_RECENT_BYTES = 8 * 1024 * 1024
"""What was just written is soon read again, to be indexed; so much of it is kept at hand."""

_TREE_MODE, _FILE_MODE = b"40000", b"100644"
_TREE_ENTRY = re.compile(rb"([0-7]+) ([^\0/]+)\0(.{20})", re.DOTALL)
_KINDS = {name: kind for kind, name in TYPE_NAMES.items()}


class Objects:
    """Reads objects, and inside `writing()` writes them. One thread at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pack_folder = folder / "pack"
        self.unreadable_packs: list[Path] = []
        self.mends = False
        """Whether to write an object again if the stored copy is damaged. It ends with `writing()`."""
        self._packs: dict[str, PackFile] = {}
        self._has_loose = False
        self._sources: Sequence[Callable[[ObjectId], tuple[int, bytes] | None]] = []
        self._recent: dict[ObjectId, tuple[int, bytes]] = {}
        self._recent_bytes = 0
        self._writer: PackWriter | None = None
        self._cached_tree = lru_cache(maxsize=8192)(self._read_tree)
        self.refresh()

    def refresh(self) -> None:
        """Notices the packs that other processes have added and removed."""
        names = {name[:-4] for name in list_names(self.pack_folder) if name.endswith(".idx")}
        for name in self._packs.keys() - names:
            self._packs.pop(name).close()
        self.unreadable_packs = []
        for name in names - self._packs.keys():
            path = self.pack_folder / f"{name}.pack"
            try:
                self._packs[name] = PackFile(path)
            except Exception:  # noqa: BLE001 - dulwich reports a broken index in many ways.
                self.unreadable_packs += [path] if path.with_suffix(".idx").exists() else []
        self._packs = dict(sorted(self._packs.items(), key=lambda item: -item[1].size))
        self._has_loose = any(len(name) == 2 for name in list_names(self.folder))
        self._sources = [pack.find for pack in self._packs.values()] + [self._read_loose] * self._has_loose

    def reopen(self) -> None:
        """As `refresh`, and also notices a pack or an index that was replaced under its name."""
        self.close()
        self.refresh()

    @property
    def packs(self) -> list[PackFile]:
        """Largest first."""
        return list(self._packs.values())

    def names(self) -> set[ObjectId]:
        return {name for pack in self.packs for name in pack.names()}.union(self.loose())

    def loose(self) -> Iterator[ObjectId]:
        """Objects in files of their own, which only plain git writes."""
        for prefix in (name for name in list_names(self.folder) if len(name) == 2):
            yield from (
                (prefix + name).encode() for name in list_names(self.folder / prefix) if len(name) == 38
            )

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
        """An object's type and bytes, from its first sound copy. With `check`, they must hash to `name`."""
        if not check and name in self._recent:
            return self._recent[name]
        for attempt in range(3):  # A repack may have moved it.
            if attempt:
                self.refresh()
            if found := self._first_copy(name, check):
                return found
        state = "damaged" if name in self else "missing"
        raise StoreDamaged(f"The object {name.decode()} is {state}.", object=name)

    def _first_copy(self, name: ObjectId, check: bool) -> tuple[int, bytes] | None:
        if self._writer is not None and name in self._writer.places:
            found = self._writer.read(name)
            if not check or object_id(*found) == name:
                return found
        for source in self._sources:
            try:
                copy = source(name)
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
        found, data = self.read(name)
        if found != kind:
            raise StoreDamaged(f"The object {name.decode()} is not a {TYPE_NAMES[kind].decode()}.")
        return data

    def blob(self, name: ObjectId) -> bytes:
        return self.read_as(BLOB, name)

    def blob_blocks(self, name: ObjectId) -> Iterator[bytes]:
        """A blob a block at a time, so that a large one is never in memory whole."""
        given = 0
        # If this copy is damaged or a repack closes it, `blob` finds another or names the fault.
        with suppress(zlib.error, OSError, ValueError, IndexError):
            for pack in self.packs:
                if blocks := pack.blocks(name):
                    for block in blocks:
                        given += len(block)
                        yield block
                    return
        yield self.blob(name)[given:]

    def node(self, name: ObjectId, kind: type[T]) -> T:
        try:
            return codec.decode(self.blob(name), kind)
        except FormatError as error:
            raise StoreDamaged(f"The object {name.decode()} is {error}.") from error

    def tree(self, name: ObjectId | None) -> Tree:
        """No tree at all is the empty one: empty directories are never stored."""
        return self._cached_tree(name) if name else {}

    def _read_tree(self, name: ObjectId) -> Tree:
        return decode_tree(name, self.read_as(TREE, name))

    def entry(self, tree: ObjectId, name: str) -> ObjectId:
        """An entry that the format says must be there."""
        found = self.tree(tree).get(name)
        if found is None:
            raise StoreDamaged(f"The tree {tree.decode()} lacks {name}.")
        return found

    @contextmanager
    def writing(self) -> Iterator[PackWriter]:
        """Gathers new objects in one pack, which is dropped unless the caller finishes it."""
        self.refresh()
        writer = self._writer = PackWriter(ensure_directory(self.pack_folder))
        try:
            yield writer
        finally:
            self._writer, self.mends = None, False
            writer.discard()
            self._cached_tree.cache_clear()
            self._forget_recent()
            self.refresh()

    def write(self, kind: int, data: bytes) -> ObjectId:
        assert self._writer is not None, "write inside Objects.writing()"
        name = object_id(kind, data)
        if name not in self or (self.mends and not self._first_copy(name, check=True)):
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
        """Stores a file of any size in bounded memory, and again if the stored copy is damaged."""
        assert self._writer is not None, "write inside Objects.writing()"
        size = path.stat().st_size
        name = streamed_object_id(BLOB, size, _file_blocks(path))
        if name in self._writer.places or self._has_sound_blob(name, size):
            return name
        if size <= _RECENT_BYTES:
            self._writer.append(name, encode_entry(BLOB, path.read_bytes()))
        else:
            self._writer.append_pieces(name, streamed_entry(BLOB, size, _file_blocks(path)))
        return name

    def _has_sound_blob(self, name: ObjectId, size: int) -> bool:
        with suppress(StoreDamaged):
            return name in self and streamed_object_id(BLOB, size, self.blob_blocks(name)) == name
        return False

    def write_node(self, node: object) -> ObjectId:
        return self.write(BLOB, codec.encode(node))

    def write_tree(self, tree: Tree) -> ObjectId:
        return self.write(TREE, encode_tree(tree))

    def close(self) -> None:
        self._sources = []
        while self._packs:
            self._packs.popitem()[1].close()


def _file_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            yield block


def decode_tree(name: ObjectId, data: bytes) -> Tree:
    """Importing dulwich for this would add a tenth to every search."""
    entries = _TREE_ENTRY.findall(data)
    with suppress(UnicodeDecodeError):
        if sum(len(mode) + len(entry) + 22 for mode, entry, _ in entries) == len(data):
            return {entry.decode() + "/" * (mode == _TREE_MODE): hexlify(raw) for mode, entry, raw in entries}
    raise StoreDamaged(f"The object {name.decode()} is not a valid tree.")


def encode_tree(tree: Tree) -> bytes:
    entries = []
    for name, child in sorted(tree.items()):
        mode = _TREE_MODE if name.endswith("/") else _FILE_MODE
        entries.append(b"%b %b\0%b" % (mode, name.rstrip("/").encode(), unhexlify(child)))
    return b"".join(entries)
