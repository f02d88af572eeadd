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
    """Source bytes, framing included. Without `spans`, every line that is not blank is a record."""

    data: bytes
    spans: list[Span] | None = None

    def records(self) -> list[Record]:
        if self.spans is not None:
            return [
                Record(self.data[s.start : s.end], s.start, None, s.pointer, s.hint, s.file)
                for s in self.spans
            ]
        records, start = [], 0
        for number, line in enumerate(split_lines(self.data)):
            if record := line_record(line):
                records.append(Record(record, start, number))
            start += len(line)
        return records

    def counts(self) -> tuple[int, int]:
        """How many records it has, and as a chunk of lines how many LFs."""
        if self.spans is not None:
            return len(self.spans), 0
        lines = split_lines(self.data)
        is_last_unfinished = self.data[-1:] not in (b"\n", b"")
        return sum(1 for line in lines if not line.isspace()), len(lines) - is_last_unfinished

    def record_at(self, start: int, line: int | None = None) -> Record:
        """The record that begins at an offset. Its `line` is counted if not given."""
        if self.spans is None:
            data = line_record(self.data[start : self.data.find(b"\n", start) + 1 or None])
            return Record(data, start, self.data.count(b"\n", 0, start) if line is None else line)
        span = self.spans[bisect_left(self.spans, start, key=lambda span: span.start)]
        return Record(self.data[start : span.end], start, None, span.pointer, span.hint, span.file)

    def pieces(self) -> Iterator[Piece]:
        """The chunk as records and framing; their bytes add up to `data`."""
        end = 0
        for record in self.records():
            if record.start > end:
                yield Piece(self.data[end : record.start], framing=True)
            yield Piece(record.data, record.pointer, record.hint, record.file)
            end = record.start + len(record.data)
        if end < len(self.data):
            yield Piece(self.data[end:], framing=True)


def _is_boundary(record: bytes, size: int) -> bool:
    """Whether a chunk of `size` bytes ends after `record`: likelier the longer the record is."""
    if size < MIN_BYTES:
        return False
    return size >= MAX_BYTES or int.from_bytes(blake3(record).digest(4)) % _MEAN_BYTES_PAST_MIN < len(record)


def chunk_lines(lines: Iterable[bytes]) -> Iterator[Chunk]:
    """Chunks lines that still have their endings."""
    run: list[bytes] = []
    size = 0
    for line in lines:
        if run and len(line) >= MAX_BYTES:
            yield Chunk(b"".join(run))
            run, size = [], 0
        run.append(line)
        size += len(line)
        if _is_boundary(line, size):
            yield Chunk(b"".join(run))
            run, size = [], 0
    if run:
        yield Chunk(b"".join(run))


def chunk_pieces(pieces: Iterable[Piece]) -> Iterator[Chunk]:
    """Chunks a document. Cuts fall only beside records, so it matters not how framing was split."""
    data = bytearray()
    spans: list[Span] = []
    for piece in pieces:
        if piece.framing:
            data += piece.data
            continue
        if spans and len(piece.data) >= MAX_BYTES:
            yield Chunk(bytes(data), spans)
            data, spans = bytearray(), []
        spans.append(Span(len(data), len(data) + len(piece.data), piece.pointer, piece.hint, piece.file))
        data += piece.data
        if _is_boundary(piece.data, len(data)):
            yield Chunk(bytes(data), spans)
            data, spans = bytearray(), []
    if data or spans:
        yield Chunk(bytes(data), spans)
