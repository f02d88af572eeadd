"""Cuts a conversation into runs of whole records, by content.

Whether a chunk ends after a record depends only on the bytes since the chunk began. So the same
bytes give the same chunks however they arrived, and a grown log changes only its last chunk.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from blake3 import blake3
from msgspec import Struct

from objects_format.framing import Piece, Record, Span, line_record, split_lines

MIN_BYTES = 64 * 1024
MAX_BYTES = 256 * 1024
_MEAN_BYTES_PAST_MIN = 32 * 1024


class Chunk(Struct, frozen=True):
    """A run of a source's bytes, framing included.

    Without `spans`, every line that is not blank is a record.
    """

    data: bytes
    spans: list[Span] | None = None

    def records(self) -> list[Record]:
        """Returns the chunk's records, in order."""
        if self.spans is not None:
            return [self._record_in(span) for span in self.spans]
        records = []
        start = 0
        for number, line in enumerate(split_lines(self.data)):
            if record := line_record(line):
                records.append(Record(record, start, number))
            start += len(line)
        return records

    def counts(self) -> tuple[int, int]:
        """Returns the number of records and the number of LFs. A chunk with spans counts no LFs."""
        if self.spans is not None:
            return len(self.spans), 0
        lines = split_lines(self.data)
        records = sum(1 for line in lines if not line.isspace())
        if lines and not lines[-1].endswith(b"\n"):
            return records, len(lines) - 1
        return records, len(lines)

    def record_at(self, start: int, line: int | None = None) -> Record:
        """Returns the record that begins at the offset `start`. Its `line` is counted if not given."""
        if self.spans is None:
            newline = self.data.find(b"\n", start)
            end = newline + 1 if newline >= 0 else len(self.data)
            if line is None:
                line = self.data.count(b"\n", 0, start)
            return Record(line_record(self.data[start:end]), start, line)
        span = self.spans[bisect_left(self.spans, start, key=lambda span: span.start)]
        return Record(
            self.data[start : span.end], start, pointer=span.pointer, hint=span.hint, file=span.file
        )

    def _record_in(self, span: Span) -> Record:
        data = self.data[span.start : span.end]
        return Record(data, span.start, pointer=span.pointer, hint=span.hint, file=span.file)

    def pieces(self) -> Iterator[Piece]:
        """Yields the chunk as records and framing. Their bytes add up to `data`."""
        end = 0
        for record in self.records():
            if record.start > end:
                yield Piece(self.data[end : record.start], framing=True)
            yield Piece(record.data, record.pointer, record.hint, record.file)
            end = record.start + len(record.data)
        if end < len(self.data):
            yield Piece(self.data[end:], framing=True)


def _is_boundary(record: bytes, size: int) -> bool:
    """Returns whether a chunk of `size` bytes ends after `record`.

    The record's hash decides. A longer record is likelier to end a chunk, which keeps the mean size the
    same for long and short records.
    """
    if size < MIN_BYTES:
        return False
    if size >= MAX_BYTES:
        return True
    draw = int.from_bytes(blake3(record).digest(4)) % _MEAN_BYTES_PAST_MIN
    return draw < len(record)


def chunk_lines(lines: Iterable[bytes]) -> Iterator[Chunk]:
    """Groups lines, which still have their endings, into chunks. A very long line gets a chunk of its own."""
    run: list[bytes] = []
    size = 0
    for line in lines:
        if run and len(line) >= MAX_BYTES:
            yield Chunk(b"".join(run))
            run = []
            size = 0
        run.append(line)
        size += len(line)
        if _is_boundary(line, size):
            yield Chunk(b"".join(run))
            run = []
            size = 0
    if run:
        yield Chunk(b"".join(run))


def chunk_pieces(pieces: Iterable[Piece]) -> Iterator[Chunk]:
    """Groups a document's pieces into chunks.

    Cuts fall only beside records, however the framing was split.
    """
    data = bytearray()
    spans: list[Span] = []
    for piece in pieces:
        if piece.framing:
            data += piece.data
            continue
        if spans and len(piece.data) >= MAX_BYTES:
            yield Chunk(bytes(data), spans)
            data = bytearray()
            spans = []
        spans.append(Span(len(data), len(data) + len(piece.data), piece.pointer, piece.hint, piece.file))
        data += piece.data
        if _is_boundary(piece.data, len(data)):
            yield Chunk(bytes(data), spans)
            data = bytearray()
            spans = []
    if data or spans:
        yield Chunk(bytes(data), spans)
