"""Receipts in logs that `add` has yet to read. The store has the only copy of what they stand for."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from lattice.ingest.selection import known_folders
from lattice.sources import discovery, own_output
from lattice.store.contents import Contents
from lattice.store.repository import Repository
from lattice.system import clock
from objects_format.ids import OBSERVATION_ID

_BLOCK_BYTES = 1024 * 1024
_OVERLAP_BYTES = 256
"""More than lies between the start of a receipt and the end of its id."""


def unsaved_receipts(repository: Repository, head: Contents, stored: set[str]) -> set[str]:
    """The observations named in queued logs, in the agents' folders, and in sources that have grown.

    The receipts that are `stored` already do not count for a source that has not grown: its conversation
    protects them, for as long as it stays.
    """
    stored_lines = _stored_lines(head)
    receipts: set[str] = set()
    for path in {*stored_lines, *_waiting_logs(repository)}:
        with suppress(OSError):  # Most sources are deleted in time.
            found, lines = _scan(Path(path))
            receipts |= found - stored if lines == stored_lines.get(path) else found
    return receipts


def _stored_lines(head: Contents) -> dict[str, int]:
    """How many lines the store has of each of this machine's sources. Redaction changes sizes, not lines."""
    counts: dict[str, int] = {}
    for conversation in head.all_conversations():
        for version in reversed(conversation.newest_first):
            lines = sum(chunk.lines for chunk in version.manifest.chunks)
            places = conversation.node.versions[version.id].seen
            counts |= {place.path: lines for place in places if place.path and place.host == clock.hostname()}
    return counts


def _waiting_logs(repository: Repository) -> Iterator[str]:
    yield from repository.pending.deferred_imports().values()
    for folder in known_folders(repository):
        if folder.exists:
            yield from (found for found in discovery.walk(folder.path) if isinstance(found, str))


def _scan(path: Path) -> tuple[set[str], int]:
    """The receipts in a file, and its number of lines. Nothing is parsed, since there may be gigabytes."""
    receipts: set[str] = set()
    lines, overlap = 0, b""
    for block in _blocks(path) if path.is_file() else ():
        lines += block.count(b"\n")
        if own_output.RECEIPT_TYPE.encode() in (text := overlap + block):
            after_each_type = text.split(own_output.RECEIPT_TYPE.encode())[1:]
            openings = b" ".join(part[:_OVERLAP_BYTES] for part in after_each_type)
            receipts.update(OBSERVATION_ID.findall(openings.decode(errors="replace")))
        overlap = text[-_OVERLAP_BYTES:]
    return receipts, lines


def _blocks(path: Path) -> Iterator[bytes]:
    import zstandard

    opener = zstandard.open if path.suffix == ".zst" else open
    with opener(path, "rb") as file, suppress(zstandard.ZstdError):
        while block := file.read(_BLOCK_BYTES):
            yield block
