"""Records, and the bytes around them that make a file come back exactly."""

from codecs import getincrementaldecoder
from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

BOM = "\ufeff"
ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
LABELS = ("pointer", "hint", "file")
"""The fields that describe a record. They are made of the source's keys and names, so may hold a secret."""


class Piece(Struct, frozen=True):
    """A run of a source's bytes: one record, or with `framing` the text between records.

    `pointer` is a record's JSON Pointer inside its conversation. `file` is set when the record is
    not in the source file itself, and is relative to that file's folder. `hint` is what an adapter
    must know about the record and cannot see in it, such as the role of the message it is part of.
    """

    data: bytes
    pointer: str | None = None
    hint: str | None = None
    file: str | None = None
    framing: bool = False


class Span(Struct, frozen=True, array_like=True):
    """Where a record lies in a chunk that is not made of lines."""

    start: int
    end: int
    pointer: str | None = None
    hint: str | None = None
    file: str | None = None


class Record(Struct, frozen=True):
    """A record read back from a chunk. `line` counts from 0 within a chunk of lines."""

    data: bytes
    start: int = 0
    line: int | None = None
    pointer: str | None = None
    hint: str | None = None
    file: str | None = None


def relabelled(piece: Piece, clean: Callable[[str], str]) -> Piece:
    """Returns a piece with each of its `LABELS` passed through `clean`."""
    labels: dict[str, Any] = {name: clean(text) for name in LABELS if (text := getattr(piece, name))}
    return replace(piece, **labels)


def line_record(line: bytes) -> bytes:
    """Returns the record on a line: without its LF or CRLF, and empty if the line is blank."""
    return b"" if line.isspace() else line.removesuffix(b"\n").removesuffix(b"\r")


def split_lines(data: bytes) -> list[bytes]:
    """Splits bytes into lines with their endings, at LF only: CR and U+2028 may stand inside a record."""
    return BytesIO(data).readlines()


def restore_encoding(blocks: Iterable[bytes], encoding: str, bom: bool) -> Iterator[bytes]:
    """Turns stored UTF-8 back into the bytes of the source file."""
    if bom:
        yield BOM.encode(encoding)
    if encoding == "utf-8":
        yield from blocks
        return
    decoder = getincrementaldecoder("utf-8")("surrogatepass")
    for block in blocks:
        yield decoder.decode(block).encode(encoding, "surrogatepass")
