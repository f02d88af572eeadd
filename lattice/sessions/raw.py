"""Reads stored bytes exactly, a block at a time, since a tool's output can be larger than memory."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from blake3 import blake3

from lattice.cache.build import Cache
from lattice.errors import InvalidArgument, StoreDamaged
from lattice.history.names import Named, NamedArtifact, NamedConversation, NamedRecord
from lattice.sessions import windows
from lattice.store.parts import content_blocks
from lattice.store.repository import Repository

_BLOCK_BYTES = 1 << 18


def raw(cache: Cache, named: Named) -> bytes:
    """Returns all the stored bytes of a record, a conversation or an artifact."""
    return b"".join(raw_blocks(cache, named))


def raw_blocks(cache: Cache, named: Named, offset: int = 0, limit: int | None = None) -> Iterator[bytes]:
    """Returns the stored bytes from `offset` on, at most `limit` of them, in blocks."""
    if min(offset, limit or 0) < 0:
        raise InvalidArgument("The offset and the limit must be 0 or more.")
    blocks: Iterable[bytes]
    if isinstance(named, NamedRecord):
        blocks = [named.record.data]
    elif isinstance(named, NamedConversation):
        blocks = named.version.export()
    elif isinstance(named, NamedArtifact):
        blocks = artifact_blocks(cache.repository, named.id)
    else:
        raise InvalidArgument("A snapshot has no raw bytes.", "Name a record, an artifact or a conversation.")
    return windows.byte_range(blocks, offset, limit)


def artifact_blocks(repository: Repository, artifact: str) -> Iterator[bytes]:
    """Yields an artifact's bytes, and raises after the last block if they do not match its id."""
    hasher = blake3()
    for block in _stored_blocks(repository, artifact):
        hasher.update(block)
        yield block
    if hasher.hexdigest() != artifact:
        raise StoreDamaged(f"The artifact {artifact} is damaged.")


def _stored_blocks(repository: Repository, artifact: str) -> Iterator[bytes]:
    """Yields an artifact's bytes unchecked.

    A commit moves an artifact from `pending/` to the head, so looking in that order cannot miss it.
    """
    with suppress(FileNotFoundError), (repository.pending.artifact_folder / artifact).open("rb") as file:
        yield from iter(partial(file.read, _BLOCK_BYTES), b"")
        return
    blob = repository.contents(repository.head()).artifacts.get(artifact)
    if blob is None:
        raise StoreDamaged(f"The artifact {artifact} is missing.")
    yield from content_blocks(repository.objects, blob)
