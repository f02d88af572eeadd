"""One build of the cache: a catalog and a text index, and what they reflect."""

import functools
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import astuple

from lattice.cache.catalog import CacheState, Catalog
from lattice.cache.schema import SCHEMA
from lattice.cache.textindex import TextIndex
from lattice.git.refs import ObjectId
from lattice.store.contents import Contents
from lattice.store.repository import Repository
from lattice.store.snapshots import read_commit
from lattice.store.summaries import children
from lattice.store.versions import read_chunk
from lattice.system.files import remove_folder
from objects_format.chunking import MAX_BYTES, Chunk
from objects_format.ids import compound_id

if TYPE_CHECKING:
    from lattice.cache.prepared import Prepared

_CHUNKS_KEPT = 256


class Target(Struct, frozen=True):
    """What the cache should reflect."""

    signature: str
    embedder: str
    head: ObjectId | None
    pending: list[str]

    def is_met_by(self, state: CacheState) -> bool:
        pending = compound_id("", *self.pending)
        return (state.signature, state.head, state.pending) == (self.signature, self.head, pending)


class Cache:
    """One build: a catalog and a text index. A `partial` one indexes texts that it does not list."""

    def __init__(
        self, repository: Repository, folder: Path, *, create: bool = False, partial: bool = False
    ) -> None:
        self.repository = repository
        self.folder = folder
        self.partial = partial
        self._chunks: dict[tuple[ObjectId, ObjectId | None], Chunk] = {}
        self.branches = functools.lru_cache(maxsize=512)(functools.partial(children, repository.objects))
        """The children of a summary node, by its tree and path."""
        self.index = TextIndex(folder / "text", create=create)
        self.catalog = Catalog(folder / "catalog.db")
        if create:
            self.catalog.db.executescript(SCHEMA)

    def chunk(self, blob: ObjectId, spans: ObjectId | None) -> Chunk:
        """Keeps the latest at hand, since one question tends to follow another on the same subject."""
        chunk = self._chunks.pop((blob, spans), None) or read_chunk(self.repository.objects, blob, spans)
        if len(chunk.data) <= 2 * MAX_BYTES:
            self._chunks[blob, spans] = chunk
        if len(self._chunks) > _CHUNKS_KEPT:
            del self._chunks[next(iter(self._chunks))]
        return chunk

    @property
    def contents(self) -> Contents:
        return Contents(self.repository.objects, self.catalog.state().tree)

    @property
    def embedder(self) -> str:
        return self.catalog.state().signature.partition(" ")[0]

    def advance(
        self, target: Target, prepared: "Prepared | None" = None, *, conversations: bool = True
    ) -> bool:
        """Catches up with `target`, or returns False if that would leave removed text in the index."""
        from lattice.cache.update import Update

        prepared = prepared if prepared and prepared.embedder == target.embedder else None
        db, old = self.catalog.db, self.contents
        head = read_commit(self.repository.objects, target.head) if target.head else None
        new = self.repository.contents(head)
        self.index.reload()
        if len(self.index) != self.catalog.state().passages and not self.partial:
            return False  # A kill fell between the index's commit and the catalog's.
        db.executescript("PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE")
        with db:
            # With the extracts ready, no worker needs the second core.
            with self.index.appending(threads=2 if prepared else 1) as appender:
                update = Update(self.repository, self.catalog, appender, target.embedder)
                update.observations(old, new, target.pending)
                if conversations:
                    update.conversations(old, new, prepared)
            if not self.partial and update.lost_text():
                db.execute("UPDATE state SET signature = ''")
                return False
            state = CacheState(
                target.signature, target.head, new.root, compound_id("", *target.pending), len(self.index)
            )
            db.execute(
                "UPDATE state SET (signature, head, tree, pending, passages) = (?, ?, ?, ?, ?)",
                astuple(state),
            )
        return True

    def fork(self) -> "Cache":
        """A private copy. Index files never change, so links to them will do."""
        folder = self.folder.with_name(f"fork_{os.urandom(6).hex()}")
        folder.mkdir()
        try:
            _link_or_copy(self.folder / "text", folder / "text")
            with closing(sqlite3.connect(folder / "catalog.db")) as copy:
                self.catalog.db.backup(copy)
            return Cache(self.repository, folder, partial=True)
        except BaseException:
            remove_folder(folder)
            raise

    def close(self) -> None:
        self.catalog.close()
        if self.partial:
            remove_folder(self.folder)


def _link_or_copy(source: Path, target: Path) -> None:
    target.mkdir()
    for file in source.iterdir():
        if file.suffix != ".lock":
            try:
                os.link(file, target / file.name)
            except OSError:
                with suppress(FileNotFoundError):  # A merge has just replaced it.
                    (target / file.name).write_bytes(file.read_bytes())
