"""Reads an artifact a block at a time, since a tool's output can be larger than memory."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from blake3 import blake3

from lattice.errors import StoreDamaged
from lattice.store.repository import Repository

_BLOCK_BYTES = 1 << 18


def artifact_blocks(repository: Repository, artifact: str) -> Iterator[bytes]:
    """Checks the bytes against the id once the last block has been taken."""
    hasher = blake3()
    for block in _stored_blocks(repository, artifact):
        hasher.update(block)
        yield block
    if hasher.hexdigest() != artifact:
        raise StoreDamaged(f"The artifact {artifact} is damaged.")


def _stored_blocks(repository: Repository, artifact: str) -> Iterator[bytes]:
    """It moves from the journal to the head, so those are tried in that order."""
    with suppress(FileNotFoundError), (repository.pending.artifact_folder / artifact).open("rb") as file:
        yield from iter(partial(file.read, _BLOCK_BYTES), b"")
        return
    blob = repository.contents(repository.head()).artifacts.get(artifact)
    if blob is None:
        raise StoreDamaged(f"The artifact {artifact} is missing.")
    yield from repository.objects.blob_blocks(blob)
