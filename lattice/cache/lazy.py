"""Fills the lazy tables, all in one pass over the chunks that they have not read."""

from lattice.cache.catalog import Catalog
from lattice.cache.extract import ChunkTask, Extractor, extract_stored
from lattice.cache.tables.chunks import Chunks
from lattice.cache.tables.table import AddedChunk, ChunkTable
from lattice.store.repository import Repository


def fill_lazy_tables(repository: Repository, catalog: Catalog) -> None:
    """Brings every lazy table up to date, inside the catalog's transaction."""
    tables = [table for table in catalog.lazy_tables() if isinstance(table, ChunkTable)]
    chunks = catalog.table(Chunks).added_after(catalog.last_chunk_read())
    tasks = [ChunkTask(chunk.agent, chunk) for chunk in chunks]
    extracts = extract_stored(repository.objects, Extractor([type(table) for table in tables]), tasks)
    for done, (chunk, extract) in enumerate(zip(chunks, extracts, strict=True), 1):
        if extract.damage:
            catalog.note_damage(extract.damage)
        for table in tables:
            table.add_chunk(AddedChunk(chunk.id, chunk.slot, chunk.session), extract.for_table(table))
        repository.progress("Reading logs", done, len(chunks))
    if chunks:
        catalog.set_last_chunk_read(chunks[-1].id)
    for lazy_table in catalog.lazy_tables():
        lazy_table.finish()
