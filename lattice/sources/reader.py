"""Reads a source of any format. Bad input never raises: it comes back as a `ReadProblem` or an `Skipped`."""

import os
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from blake3 import blake3

from lattice.sources import opencode_tree, registry
from lattice.sources.conversations import read_text
from lattice.sources.model import OVERWRITTEN, Found, Log, ReadProblem, Skipped
from lattice.sources.neighbours import (
    Allowed,
    Neighbours,
    open_regular,
    owner_of,
    printable,
    sidecar_owner,
    with_neighbours,
)
from lattice.sources.text import BLOCK_BYTES, SourceText, Unreadable, blocks_of, gather, reason_for

_SQLITE, _ZIP, _ZSTD, _GZIP = b"SQLite format 3\0", b"PK\3\4", b"\x28\xb5\x2f\xfd", b"\x1f\x8b\x08"


def read(path: Path, *, adapter: str | None = None, allowed: Allowed | None = None) -> Iterator[Found]:
    """The conversations in a file. Read each log's body and sides before asking for what follows it.

    `adapter` overrides detection. `allowed` is asked about every other file before it is opened.
    """
    _check(adapter)
    try:
        yield from _read_path(path, adapter, allowed)
    except OSError as error:
        yield ReadProblem(reason_for(error))
    except Unreadable as error:
        yield ReadProblem(str(error))


def read_stream(stream: BinaryIO, *, adapter: str | None = None) -> Iterator[Found]:
    """The conversations in a pipe, which has no name and no files beside it."""
    _check(adapter)
    try:
        start = stream.read(BLOCK_BYTES)
        blocks = chain([start], blocks_of(stream.read))
        if start.startswith(_SQLITE):
            yield ReadProblem("a database cannot be read from a pipe; give its path")
        elif start.startswith(_ZIP):  # Its index is at its end, and it must not be written to disk.
            yield from _read_zip(BytesIO(gather(blocks)), adapter)
        else:
            yield from read_text(SourceText(_unpacked(start, blocks, None)), "", adapter)
    except OSError as error:
        yield ReadProblem(reason_for(error))
    except Unreadable as error:
        yield ReadProblem(str(error))


def _check(adapter: str | None) -> None:
    if adapter is not None:
        registry.adapter(adapter)


def _read_path(path: Path, adapter: str | None, allowed: Allowed | None) -> Iterator[Found]:
    place = opencode_tree.place_in_tree(path)
    if place in ("message", "part"):
        yield Skipped("is read with its session's file, under storage/session", companion=True)
        return
    if owner := owner_of(path):
        yield _read_with(owner)
        return
    with open_regular(path) as file:
        reading = _CheckedReading(file)
        start = reading.read(BLOCK_BYTES)
        blocks = chain([start], blocks_of(reading.read))
        if place == "session":
            yield from opencode_tree.read_session(path, gather(blocks), allowed)
        elif start.startswith(_ZIP):
            yield from _read_zip(file, adapter)
        elif not start.startswith(_SQLITE):
            text = SourceText(_unpacked(start, blocks, os.fstat(file.fileno()).st_size))
            yield from _among_neighbours(read_text(text, path.name, adapter), path, allowed)
        if not start.startswith(_SQLITE) and reading.was_overwritten():
            yield OVERWRITTEN
    if start.startswith(_SQLITE):  # Closing any other descriptor of the file would drop SQLite's locks.
        from lattice.sources.databases.reader import read_database

        yield from read_database(path, allowed)


class _CheckedReading:
    """Reads a file from its start, and can tell afterwards whether the file still has the bytes it gave.

    Size and time cannot tell: they also change when an agent appends to its log, which is harmless.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._hash = blake3()
        self._size = 0

    def read(self, size: int) -> bytes:
        block = self._file.read(size)
        self._hash.update(block)
        self._size += len(block)
        return block

    def was_overwritten(self) -> bool:
        self._file.seek(0, os.SEEK_END)  # Drops whatever the file object has buffered.
        self._file.seek(0)
        again, left = blake3(), self._size
        while left and (block := self._file.read(min(left, BLOCK_BYTES))):
            again.update(block)
            left -= len(block)
        return again.digest() != self._hash.digest()


def _among_neighbours(items: Iterable[Found], path: Path, allowed: Allowed | None) -> Iterator[Found]:
    neighbours = Neighbours(path.parent, allowed)
    for found in items:
        if isinstance(found, Log):
            yield with_neighbours(found, path, neighbours)
        elif isinstance(found, Skipped) and (owner := sidecar_owner(path)):
            yield _read_with(owner)
        else:
            yield found
    yield from neighbours.problems


def _read_with(owner: Path) -> Skipped:
    return Skipped(f"is read with {printable(owner.name)}", companion=True)


def _read_zip(file: BinaryIO, adapter: str | None) -> Iterator[Found]:
    from lattice.sources.archives import read_zip

    return read_zip(file, adapter)


def _unpacked(start: bytes, blocks: Iterator[bytes], size: int | None) -> Iterator[bytes]:
    if not start.startswith((_ZSTD, _GZIP)):
        return blocks
    from lattice.sources.archives import gunzip, unzstd

    return (unzstd if start.startswith(_ZSTD) else gunzip)(blocks, size)
