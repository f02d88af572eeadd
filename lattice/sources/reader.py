"""Reads a source of any format. Bad input never raises: it comes back as a `ReadProblem` or a `Skipped`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from blake3 import blake3

from lattice.sources import registry
from lattice.sources.containers.folder import Allowed, Folder, name_if_file, open_regular
from lattice.sources.containers.text import BLOCK_BYTES, SourceText, Unreadable, blocks_of, gather, reason_for
from lattice.sources.model import OVERWRITTEN, Found, Log, ReadProblem, Skipped
from lattice.sources.reading import candidates
from lattice.sources.reading.conversations import read_text
from lattice.sources.reading.former import with_former

# The first bytes of each kind of file that is not plain text.
_SQLITE = b"SQLite format 3\0"
_ZIP = b"PK\3\4"
_ZSTD = b"\x28\xb5\x2f\xfd"
_GZIP = b"\x1f\x8b\x08"


def read(path: Path, *, adapter: str | None = None, allowed: Allowed | None = None) -> Iterator[Found]:
    """Yields the conversations in a file.

    Read each log's body and sidecars before asking for the next item. `adapter` overrides detection.
    `allowed` is asked about every other file before it is opened.
    """
    _check(adapter)
    try:
        yield from _read_path(path, adapter, allowed)
    except OSError as error:
        yield ReadProblem(reason_for(error))
    except Unreadable as error:
        yield ReadProblem(str(error))


def read_stream(stream: BinaryIO, *, adapter: str | None = None) -> Iterator[Found]:
    """Yields the conversations in a pipe, which has no name and no files beside it."""
    _check(adapter)
    try:
        start = stream.read(BLOCK_BYTES)
        blocks = chain([start], blocks_of(stream.read))
        if start.startswith(_SQLITE):
            yield ReadProblem("a database cannot be read from a pipe; give its path")
        elif start.startswith(_ZIP):  # Its index is at its end, and it must not be written to disk.
            data = gather(blocks)
            yield from with_former(_read_zip(BytesIO(data), adapter), lambda: _read_zip(BytesIO(data), None))
        else:  # A pipe cannot be read twice, but an id is made from a log's start.
            yield from with_former(
                _read_piped(start, blocks, adapter), lambda: _read_piped(start, iter([start]), None)
            )
    except OSError as error:
        yield ReadProblem(reason_for(error))
    except Unreadable as error:
        yield ReadProblem(str(error))


def _read_piped(start: bytes, blocks: Iterator[bytes], adapter: str | None) -> Iterator[Found]:
    return read_text(SourceText(_unpacked(start, blocks, None)), "", adapter)


def read_stored(path: Path, blocks: Iterator[bytes]) -> Iterator[Found]:
    """Yields the conversations in what was once read from `path`. No file is opened."""
    with suppress(OSError, Unreadable):
        found = _read_by_path(path, blocks, _no_file)
        if found is None:
            found = _with_sidecars(read_text(SourceText(blocks), path.name, None), path, _no_file)
        yield from found


def _no_file(path: Path) -> bool:
    return False


def _check(adapter: str | None) -> None:
    """Raises if the user chose an adapter that does not exist."""
    if adapter is not None:
        registry.adapter(adapter)


def _read_path(path: Path, adapter: str | None, allowed: Allowed | None) -> Iterator[Found]:
    """Chooses the reader for a file, by its path and its first bytes."""
    if owner := _owner_of_sidecar(path):
        yield _read_with(owner)
        return
    with open_regular(path) as file:
        is_database = file.read(len(_SQLITE)) == _SQLITE
    if is_database:  # The file is closed first: closing it later would drop SQLite's locks.
        from lattice.sources.reading.databases import read_database

        yield from read_database(path, allowed)
    else:
        yield from with_former(_read_file(path, adapter, allowed), lambda: _read_file(path, None, _no_file))


def _read_file(path: Path, adapter: str | None, allowed: Allowed | None) -> Iterator[Found]:
    """Reads a file that is no database."""
    with open_regular(path) as file:
        reading = _CheckedReading(file)
        start = reading.read(BLOCK_BYTES)
        blocks = chain([start], blocks_of(reading.read))
        if (found := _read_by_path(path, blocks, allowed)) is not None:
            yield from found
        elif start.startswith(_ZIP):
            yield from _read_zip(file, adapter)
        else:
            text = SourceText(_unpacked(start, blocks, os.fstat(file.fileno()).st_size))
            yield from _with_sidecars(read_text(text, path.name, adapter), path, allowed)
        if reading.was_overwritten():
            yield OVERWRITTEN


def _read_by_path(path: Path, blocks: Iterator[bytes], allowed: Allowed | None) -> Iterable[Found] | None:
    """Hands the file to the first agent that knows it by its path, if any does."""
    for agent in candidates.agents():
        if agent.read_file and (found := agent.read_file(path, blocks, allowed)) is not None:
            return found
    return None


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
        """Reads the same bytes again, and says whether they have changed."""
        self._file.seek(0, os.SEEK_END)  # Drops whatever the file object has buffered.
        self._file.seek(0)
        again = blake3()
        left = self._size
        while left and (block := self._file.read(min(left, BLOCK_BYTES))):
            again.update(block)
            left -= len(block)
        return again.digest() != self._hash.digest()


def _with_sidecars(items: Iterable[Found], path: Path, allowed: Allowed | None) -> Iterator[Found]:
    """Lets each log's agent add what it keeps outside the log."""
    folder = Folder(path.parent, allowed)
    for found in items:
        if isinstance(found, Log) and (complete := registry.agent(found.agent).complete):
            completed = complete(found, path, folder)  # It may hand the log to another agent.
            yield completed if completed.agent in candidates.names() else found
        elif isinstance(found, Skipped) and (owner := _log_described_by(path)):
            yield _read_with(owner)
        else:
            yield found
    yield from folder.problems


def _owner_of_sidecar(path: Path) -> str | None:
    """Names the file that `path` is read with, if its path alone shows it to be a sidecar."""
    for agent in registry.local_agents().values():
        if agent.read_with and (owner := agent.read_with(path)):
            return owner
    if path.name.endswith(("-wal", "-shm", "-journal")):
        return name_if_file(path.parent / path.name.rpartition("-")[0])
    if path.name.endswith(".jsonl.zst"):
        return name_if_file(path.with_suffix(""))
    return None


def _log_described_by(path: Path) -> str | None:
    """Names the log that a JSON file without a conversation of its own describes, if there is one."""
    for agent in registry.local_agents().values():
        log = agent.metadata_files.get(path.name)
        if log and (owner := name_if_file(path.with_name(log))):
            return owner
    return name_if_file(path.with_suffix(".jsonl")) if path.suffix == ".json" else None


def _read_with(owner: str) -> Skipped:
    return Skipped(f"is read with {owner}", companion=True)


def _read_zip(file: BinaryIO, adapter: str | None) -> Iterator[Found]:
    from lattice.sources.reading.archives import read_zip

    return read_zip(file, adapter)


def _unpacked(start: bytes, blocks: Iterator[bytes], size: int | None) -> Iterator[bytes]:
    """Returns the blocks, unpacked if `start` shows them to be compressed."""
    if not start.startswith((_ZSTD, _GZIP)):
        return blocks
    from lattice.sources.reading.archives import gunzip, unzstd

    if start.startswith(_ZSTD):
        return unzstd(blocks, size)
    return gunzip(blocks, size)
