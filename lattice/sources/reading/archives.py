"""Unpacks zstd, gzip and ZIP as streams, within the limit on unpacked size."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from msgspec.structs import replace

from lattice.sources import limits
from lattice.sources.containers.text import BLOCK_BYTES, SourceText, Unreadable, blocks_of
from lattice.sources.model import Found, Log, ReadProblem
from lattice.sources.reading.conversations import read_text
from lattice.sources.reading.detection import NO_CONVERSATION
from lattice.sources.registry import local_agents

# An export also holds images, sound and every conversation again as HTML.
_TEXT_MEMBERS = (".json", ".jsonl", ".ndjson", ".md", ".txt", ".chat")
_PACKED_MEMBERS = (".zip", *(text + packing for text in _TEXT_MEMBERS for packing in (".zst", ".gz")))
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError, OverflowError)
# zstd can turn one byte into 32 KiB, and its decoder returns whatever it is fed at once.
_ZSTD_STEP = 1024


def unzstd(blocks: Iterable[bytes], size: int | None) -> Iterator[bytes]:
    """Yields the unpacked blocks of a zstd stream. `size` is its packed size, if that is known."""
    return _within_limit(_zstd_frames(blocks), limits.unpacked_limit(size))


def _zstd_frames(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Unpacks frame after frame.

    zstandard's own stream reader would take a file that is cut off for a whole one.
    """
    import zstandard

    frame = zstandard.ZstdDecompressor().decompressobj()
    steps = (block[at : at + _ZSTD_STEP] for block in blocks for at in range(0, len(block), _ZSTD_STEP))
    try:
        for data in steps:
            while data:
                frame = zstandard.ZstdDecompressor().decompressobj() if frame.eof else frame
                yield frame.decompress(data)
                data = frame.unused_data
    except zstandard.ZstdError as error:
        raise Unreadable(f"the zstd data is damaged: {error}") from None
    if not frame.eof:
        raise Unreadable("the zstd data is cut off")


def gunzip(blocks: Iterable[bytes], size: int | None) -> Iterator[bytes]:
    """Yields the unpacked blocks of a gzip stream. `size` is its packed size, if that is known."""
    return _within_limit(_gzip_members(blocks), limits.unpacked_limit(size))


def _gzip_members(blocks: Iterable[bytes]) -> Iterator[bytes]:
    member = zlib.decompressobj(wbits=31)
    try:
        for data in blocks:
            while data:
                member = zlib.decompressobj(wbits=31) if member.eof else member
                yield member.decompress(data, BLOCK_BYTES)
                data = member.unused_data or member.unconsumed_tail
        yield member.flush()
    except zlib.error as error:
        raise Unreadable(f"the gzip data is damaged: {error}") from None
    if not member.eof:
        raise Unreadable("the gzip data is cut off")


def _within_limit(parts: Iterable[bytes], limit: int) -> Iterator[bytes]:
    """Passes on at most `limit` bytes, in full blocks, since detection looks at the first block alone."""
    size = 0
    pending = bytearray()
    try:
        for part in parts:
            size += len(part)
            if size > limit:
                raise Unreadable(limits.too_large("the unpacked text", limit))
            pending += part
            if len(pending) >= BLOCK_BYTES:
                yield bytes(pending)
                pending.clear()
    except Unreadable:
        yield bytes(pending)  # What came before the fault is sound.
        raise
    yield bytes(pending)


def read_zip(file: BinaryIO, forced: str | None) -> Iterator[Found]:
    """Yields the conversations in an archive's text files. `forced` is the adapter that the user chose."""
    try:
        archive = zipfile.ZipFile(file)
    except _ZIP_FAULTS as error:
        yield ReadProblem(f"the ZIP archive is damaged or incomplete: {error}")
        return
    with archive:
        files = sorted(filter(_is_file, archive.infolist()), key=lambda member: member.filename)
        members = [member for member in files if member.filename.lower().endswith(_TEXT_MEMBERS)]
        limit = limits.unpacked_limit(file.seek(0, 2))
        # zipfile gives no more of a member than its stated size, so this sum is a true bound.
        if sum(member.file_size for member in members) > limit:
            yield ReadProblem(limits.too_large("the unpacked archive", limit))
            return
        found_nothing = True
        for member in members:
            for found in _read_member(archive, member, forced):
                found_nothing = False
                yield found
        if found_nothing:
            yield NO_CONVERSATION
        yield from _left_out([member.filename for member in files])


def _is_file(member: zipfile.ZipInfo) -> bool:
    return not member.filename.endswith("/") and not member.filename.startswith("__MACOSX/")


def _left_out(names: list[str]) -> Iterator[ReadProblem]:
    """Warns of members that would be read from a folder, but not here: packed files and sidecars."""
    folders = [f"/{name}/" for agent in local_agents().values() for name in agent.sidecar_folders]
    unread = [
        name
        for name in names
        if name.lower().endswith(_PACKED_MEMBERS) or any(folder in name for folder in folders)
    ]
    if unread:
        which = unread[0]
        if len(unread) > 1:
            which += f" and {len(unread) - 1:,} more"
        yield ReadProblem(f"{which} cannot be read within an archive; unpack it and add that", warning=True)


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, forced: str | None) -> Iterator[Found]:
    name = member.filename
    for found in read_text(SourceText(_member_blocks(archive, member)), name.rpartition("/")[2], forced):
        if isinstance(found, Log):
            yield replace(found, member=name)
        elif isinstance(found, ReadProblem):
            yield replace(found, reason=f"{name}: {found.reason}")


def _member_blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable("it is packed by a method other than deflate; unpack the archive and add that")
    if member.flag_bits & 1:
        raise Unreadable("it is encrypted; unpack the archive and add that")
    try:
        with archive.open(member) as stream:
            yield from blocks_of(stream.read)
    except _ZIP_FAULTS as error:
        raise Unreadable(f"it cannot be unpacked: {error}") from None
