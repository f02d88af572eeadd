"""One build of the cache: a catalog and a text index, and what they reflect.

Most searches read no snapshot's tree, so the code for that is imported where it is used.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec import Struct

from lattice.cache.catalog import CACHE_VERSION, CacheState, Catalog
from lattice.cache.tables.table import Table
from lattice.cache.textindex import TextIndex
from lattice.git import refs
from lattice.git.refs import ObjectId
from lattice.sources.registry import AGENTS
from lattice.store.repository import Repository
from lattice.store.versions import read_chunk
from lattice.system.files import remove_folder
from objects_format.chunking import MAX_BYTES, Chunk
from objects_format.derived import DERIVER
from objects_format.ids import compound_id

if TYPE_CHECKING:
    from lattice.store.contents import Contents
    from lattice.store.summaries import Branch

T = TypeVar("T", bound=Table)

_CHUNKS_KEPT = 256


class Target(Struct, frozen=True):
    """What the cache should reflect: the commit `head` and the `pending` observations.

    `signature` names everything else that it depends on. A build with another signature cannot catch up.
    """

    signature: str
    embedder: str
    head: ObjectId | None
    pending: list[str]

    @classmethod
    def of(cls, repository: Repository) -> "Target":
        """Returns the store's present state."""
        repository.pending.recover(repository.erasures)
        # Read before the head: an observation that leaves `pending/` meanwhile has arrived in the head.
        pending = repository.pending.observation_ids()
        embedder = repository.settings().search.embedder
        removals = repository.refs.get(refs.REMOVALS)
        set_aside = compound_id("", *(path.name for path in repository.pending.set_aside.files()))
        signature = f"{embedder} {CACHE_VERSION} {DERIVER} {AGENTS} {removals!r} {set_aside}"
        return cls(signature, embedder, repository.refs.get(refs.MAIN), pending)

    @property
    def pending_digest(self) -> str:
        return compound_id("", *self.pending)

    def is_met_by(self, state: CacheState) -> bool:
        return (state.signature, state.head, state.pending) == (
            self.signature,
            self.head,
            self.pending_digest,
        )


class Cache:
    """A catalog and a text index in one folder.

    A fork is a private copy that is deleted when closed. Its index may hold texts that its catalog does not.
    """

    def __init__(
        self, repository: Repository, folder: Path, *, create: bool = False, is_fork: bool = False
    ) -> None:
        self.repository = repository
        self.folder = folder
        self.is_fork = is_fork
        self.index = TextIndex(folder / "text", create=create)
        self.catalog = Catalog(folder / "catalog.db", create=create)
        self._chunks: dict[tuple[ObjectId, ObjectId | None], Chunk] = {}

    def table(self, table_type: type[T]) -> T:
        """Returns one of the catalog's tables, to query."""
        return self.catalog.table(table_type)

    def chunk(self, blob: ObjectId, spans: ObjectId | None) -> Chunk:
        """Reads a chunk. Recent ones are kept, since a question tends to follow another on its subject."""
        chunk = self._chunks.pop((blob, spans), None) or read_chunk(self.repository.objects, blob, spans)
        if len(chunk.data) <= 2 * MAX_BYTES:
            self._chunks[blob, spans] = chunk
        if len(self._chunks) > _CHUNKS_KEPT:
            del self._chunks[next(iter(self._chunks))]
        return chunk

    @cached_property
    def branches(self) -> "Callable[[ObjectId | None, str], list[Branch]]":
        """Returns the children of a summary node, given its tree and path."""
        from lattice.store.summaries import children

        return lru_cache(maxsize=512)(partial(children, self.repository.objects))

    @property
    def contents(self) -> "Contents":
        """The snapshot that the cache reflects."""
        from lattice.store.contents import Contents

        return Contents(self.repository.objects, self.catalog.state().tree)

    @property
    def embedder(self) -> str:
        """The name of the embedder that the cache was built with, which begins its signature."""
        return self.catalog.state().signature.partition(" ")[0]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Holds the catalog and the index at one state, whatever other processes write meanwhile."""
        self.catalog.db.execute("BEGIN")
        try:
            if self.catalog.state().passages != len(self.index):
                self.index.reload()
            yield
        finally:
            self.catalog.db.rollback()

    def fill(self) -> None:
        """Makes the lazy tables read the chunks that were added since they last did."""
        from lattice.cache.lazy import fill_lazy_tables

        fill_lazy_tables(self.repository, self.catalog)

    def fork(self) -> "Cache":
        """Returns a private copy, which can be advanced without the lock."""
        folder = self.folder.with_name(f"fork_{os.urandom(6).hex()}")
        folder.mkdir()
        try:
            self.catalog.copy_to(folder / "catalog.db")  # First, since a writer commits it last.
            _copy_index(self.folder / "text", folder / "text")
            return Cache(self.repository, folder, is_fork=True)
        except BaseException:
            remove_folder(folder)
            raise

    def close(self) -> None:
        self.catalog.close()
        vars(self.index).clear()  # tantivy has no `close`: it frees its files when its objects go.
        if self.is_fork:
            remove_folder(self.folder)


def _copy_index(source: Path, target: Path) -> None:
    """Copies the text index. Its files never change, so hard links will do where the disk has them."""
    target.mkdir()
    for file in source.iterdir():
        if file.suffix == ".lock":
            continue
        try:
            os.link(file, target / file.name)
        except OSError:
            with suppress(FileNotFoundError):  # A merge has just replaced it.
                (target / file.name).write_bytes(file.read_bytes())
