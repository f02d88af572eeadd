"""One version of a conversation: its chunks and its index, read and written."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from lattice.git.objects import Objects
from lattice.git.refs import ObjectId
from lattice.store import parts
from lattice.store.parts import read_content, write_content
from lattice.text.titles import name_or_none
from objects_format import codec
from objects_format.chunking import Chunk
from objects_format.content import ChunkRef, Manifest
from objects_format.derived import ChunkIndex, Outline
from objects_format.framing import Record, Span, restore_encoding
from objects_format.ids import content_id
from objects_format.layout import MANIFEST_FILE, OUTLINE_FILE, SPANS_SUFFIX, chunk_name


class StoredChunk(NamedTuple):
    """A chunk's entry in a manifest, with its bytes (a blob, or a folder of parts) and its spans."""

    ref: ChunkRef
    blob: ObjectId
    spans: ObjectId | None


def write_chunk(objects: Objects, chunk: Chunk, *, like: ObjectId | None = None) -> StoredChunk:
    """Stores a chunk's bytes and, if it has any, its spans. For `like`, see `write_content`."""
    spans = None if chunk.spans is None else codec.encode(chunk.spans)
    records, lines = chunk.counts()
    ref = ChunkRef(
        id=content_id(chunk.data),
        size=len(chunk.data),
        records=records,
        lines=lines,
        spans=content_id(spans) if spans else None,
    )
    content = write_content(objects, chunk.data, like=like)
    return StoredChunk(ref, content, objects.write_blob(spans) if spans else None)


def read_chunk(objects: Objects, blob: ObjectId, spans: ObjectId | None) -> Chunk:
    """Reads a chunk from the blobs of its bytes and of its spans."""
    return Chunk(read_content(objects, blob), objects.node(spans, list[Span]) if spans else None)


class Version:
    """One stored version of a conversation, read on demand.

    `tree` is its directory under `conversations/`. `index` is its directory under `index/`, once derived.
    """

    def __init__(
        self, objects: Objects, version_id: str, tree: ObjectId, index: ObjectId | None = None
    ) -> None:
        self.objects = objects
        self.id = version_id
        self.tree = tree
        self.index = index

    @cached_property
    def manifest(self) -> Manifest:
        return self.objects.node(self.objects.entry(self.tree, MANIFEST_FILE), Manifest)

    @cached_property
    def files(self) -> dict[str, ChunkRef]:
        """The chunks by name, in reading order."""
        return self.manifest.files()

    @cached_property
    def outline(self) -> Outline:
        """The counts, times and titles of the chunks. It is empty until the index is derived."""
        if self.index is None:
            return Outline(deriver=0, chunks=[])
        return self.objects.node(self.objects.entry(self.index, OUTLINE_FILE), Outline)

    @property
    def title(self) -> str:
        return self.outline.title(name_or_none(self.manifest.title))

    @property
    def has_parts(self) -> bool:
        """Whether a chunk is stored as a folder of parts."""
        return any(entry.endswith("/") for entry in self.objects.tree(self.tree))

    def chunk_objects(self, name: str) -> tuple[ObjectId, ObjectId | None]:
        """Returns the blobs of a chunk and of its spans."""
        tree = self.objects.tree(self.tree)
        return tree.get(f"{name}/") or self.objects.entry(self.tree, name), tree.get(name + SPANS_SUFFIX)

    def stored_chunk(self, name: str) -> StoredChunk:
        return StoredChunk(self.files[name], *self.chunk_objects(name))

    def chunk(self, name: str) -> Chunk:
        return read_chunk(self.objects, *self.chunk_objects(name))

    def index_object(self, name: str) -> ObjectId:
        """Returns the blob that holds a chunk's index."""
        assert self.index is not None
        return self.objects.entry(self.index, f"{name}.json")

    def chunk_index(self, name: str) -> ChunkIndex:
        return self.objects.node(self.index_object(name), ChunkIndex)

    def first_lines(self) -> dict[str, int]:
        """Returns the line number, from 1, at which each chunk begins."""
        numbers = {}
        line = 1
        for name, chunk in self.files.items():
            numbers[name] = line
            line += chunk.lines
        return numbers

    def records(self, skip: frozenset[ChunkRef] = frozenset()) -> Iterator[Record]:
        """Yields the records outside the chunks in `skip`, with `line` counted from 1 in the whole source."""
        for name, first in self.first_lines().items():
            if self.files[name] not in skip:
                for record in self.chunk(name).records():
                    yield record if record.line is None else replace(record, line=first + record.line)

    def export(self) -> Iterator[bytes]:
        """Yields the bytes of the source file, in its own encoding and without its sidecar files."""
        body = list(self.files)[: len(self.manifest.chunks)]
        blocks = (read_content(self.objects, self.chunk_objects(name)[0]) for name in body)
        return restore_encoding(blocks, self.manifest.encoding, self.manifest.bom)


class VersionWriter:
    """Builds a version chunk by chunk: first the log itself, then with `side` its sidecar files."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._manifest = Manifest(chunks=[], sides=[])
        self._tree: dict[str, ObjectId] = {}

    def add(self, chunk: Chunk, *, side: bool = False) -> None:
        """Stores a chunk and appends it."""
        self.append(write_chunk(self._objects, chunk), side=side)

    def reuse(self, version: Version, name: str, *, side: bool = False) -> None:
        """Takes over another version's chunk without reading it."""
        self.append(version.stored_chunk(name), side=side)

    def append(self, chunk: StoredChunk, *, side: bool = False) -> None:
        """Appends a chunk that is already stored."""
        refs = self._manifest.sides if side else self._manifest.chunks
        name = chunk_name(len(refs), side)
        refs.append(chunk.ref)
        has_parts = chunk.ref.size > parts.MAX_BLOB_BYTES and self._objects.is_tree(chunk.blob)
        self._tree[f"{name}/" if has_parts else name] = chunk.blob
        if chunk.spans:
            self._tree[name + SPANS_SUFFIX] = chunk.spans

    def finish(self, *, encoding: str, bom: bool, title: str | None, cwd: str | None) -> Version:
        """Writes the manifest and the version's directory, and returns the version, not yet indexed."""
        manifest = codec.encode(replace(self._manifest, encoding=encoding, bom=bom, title=title, cwd=cwd))
        tree = self._objects.write_tree({**self._tree, MANIFEST_FILE: self._objects.write_blob(manifest)})
        return Version(self._objects, content_id(manifest), tree)
