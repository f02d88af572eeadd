"""Stores one log as a version: redacted and chunked."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from lattice.commit.erasure.logs import LogCleaner
from lattice.git.objects import Objects
from lattice.sources.model import Log
from lattice.store.versions import Version, VersionWriter
from lattice.system.batches import batched
from objects_format.chunking import chunk_lines, chunk_pieces
from objects_format.content import ChunkRef
from objects_format.framing import Piece
from objects_format.ids import content_id


class LogWriter:
    """Writes one log, and counts its redactions."""

    def __init__(self, objects: Objects, cleaner: LogCleaner) -> None:
        self.redactions = 0
        self._cleaner = cleaner
        self._version = VersionWriter(objects)

    def write(self, log: Log, earlier: Version | None = None) -> Version:
        """`earlier` is the version that the log probably grew from."""
        if log.lines is None:
            chunks = chunk_pieces(map(self._clean_piece, log.pieces))
        else:
            lines = self._after_stored_prefix(iter(log.lines), earlier) if earlier else log.lines
            chunks = chunk_lines(self._clean_lines(lines))
        for chunk in chunks:
            self._version.add(chunk)
        for chunk in chunk_pieces(map(self._clean_piece, log.sides)):
            self._version.add(chunk, side=True)
        title, cwd = self._clean_text(log.title), self._clean_text(log.cwd)
        return self._version.finish(encoding=log.encoding, bom=log.bom, title=title, cwd=cwd)

    def _after_stored_prefix(self, lines: Iterator[bytes], earlier: Version) -> Iterable[bytes]:
        """Takes over the stored chunks that the log still begins with, and returns the lines after them.

        Where a chunk ends can depend on the line after it, so each is taken only once the next has
        checked out too, and the last never.
        """
        held: list[bytes] = []
        previous = None
        for name, stored in islice(earlier.files.items(), len(earlier.manifest.chunks)):
            run = list(islice(lines, stored.lines))
            if stored.spans or not self._matches(run, stored):
                return chain(held, run, lines)
            if previous:
                self._version.reuse(earlier, previous)
            previous, held = name, run
        return chain(held, lines)

    def _matches(self, run: list[bytes], stored: ChunkRef) -> bool:
        """Checks against the stored, cleaned bytes: keeping a hash of the source would give secrets away."""
        if content_id(b"".join(run)) == stored.id:
            return True
        return content_id(b"".join(self._cleaner.clean_lines(run)[0])) == stored.id

    def _clean_lines(self, lines: Iterable[bytes]) -> Iterator[bytes]:
        for batch in batched(lines, len):
            cleaned, count = self._cleaner.clean_lines(batch)
            self.redactions += count
            yield from cleaned

    def _clean_piece(self, piece: Piece) -> Piece:
        cleaned, count = self._cleaner.clean_piece(piece)
        self.redactions += count
        return cleaned

    def _clean_text(self, text: str | None) -> str | None:
        return self._cleaner.clean_text(text) if text else None
