"""Stage 5 of an import: cuts a redacted log into chunks, and writes them as a version."""

from lattice.git.objects import Objects
from lattice.ingest.redacting import RedactedLog
from lattice.store.versions import Version, VersionWriter
from objects_format.chunking import chunk_lines, chunk_pieces


def chunk(objects: Objects, log: RedactedLog) -> Version:
    """Writes the log's chunks, and returns a version that has no index yet."""
    writer = VersionWriter(objects)
    if log.earlier:
        for name in log.unchanged_chunks:
            writer.reuse(log.earlier, name)
    new_chunks = chunk_pieces(log.pieces) if log.lines is None else chunk_lines(log.lines)
    for new_chunk in new_chunks:
        writer.add(new_chunk)
    for sidecar_chunk in chunk_pieces(log.sidecars):
        writer.add(sidecar_chunk, side=True)
    return writer.finish(encoding=log.original.encoding, bom=log.original.bom, title=log.title, cwd=log.cwd)
