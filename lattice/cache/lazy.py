"""The lazy tables, and the one pass that fills them all from the chunks that they have not read."""

from lattice.cache.catalog import Catalog
from lattice.cache.tables.chunks import Chunks
from lattice.cache.tables.edits import Edits
from lattice.cache.tables.git_branches import GitBranches
from lattice.cache.tables.overviews import Overviews
from lattice.cache.tables.replies import Replies
from lattice.cache.tables.table import AddedChunk, ChunkTable, Table
from lattice.cache.tables.totals import Totals
from lattice.store.repository import Repository

LAZY_TABLES: list[type[Table]] = [Edits, GitBranches, Replies, Totals, Overviews]
"""They are filled in this order, so each may read the ones before it."""


def fill_lazy_tables(repository: Repository, catalog: Catalog) -> None:
    """Brings every lazy table up to date, and creates them the first time. Needs the cache's lock."""
    last_read = catalog.last_chunk_read()
    with catalog.db:
        catalog.begin("".join(table.schema for table in LAZY_TABLES) if last_read is None else "")
        tables = [table(catalog.db) for table in LAZY_TABLES]
        catalog.set_last_chunk_read(_read_chunks(repository, catalog, tables, last_read or 0))
        for table in tables:
            table.finish()


def _read_chunks(repository: Repository, catalog: Catalog, tables: list[Table], last_read: int) -> int:
    """Hands the tables every chunk after `last_read`, and returns the id of the last."""
    from lattice.cache.extract import Extractor, extract_listed  # `scope` needs only the list.

    readers = [table for table in tables if isinstance(table, ChunkTable)]
    chunks = catalog.table(Chunks).added_after(last_read)
    extracts = extract_listed(repository.objects, Extractor([type(table) for table in readers]), chunks)
    for done, (chunk, extract) in enumerate(extracts, 1):
        if extract.damage:
            catalog.note_damage(extract.damage)
        for table in readers:
            table.add_chunk(AddedChunk(chunk.id, chunk.slot, chunk.session), extract.for_table(table))
        repository.progress("Reading logs", done, len(chunks))
    return chunks[-1].id if chunks else last_read
