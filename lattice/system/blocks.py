"""Reads files and streams a block at a time, so that memory use does not grow with their size."""

from collections.abc import Callable, Iterator
from pathlib import Path

BLOCK_BYTES = 1 << 16
QUEUED_BLOCKS = 4
QUIET_SECONDS = 0.05


def file_blocks(path: Path, block_bytes: int = BLOCK_BYTES) -> Iterator[bytes]:
    """Yields the content of a file in blocks."""
    with path.open("rb") as file:
        while block := file.read(block_bytes):
            yield block


def arriving(read: Callable[[int], bytes]) -> Iterator[bytes]:
    """Yields what `read` returns until the stream ends, and an empty block whenever the stream is quiet.

    A thread does the reading, so that the caller can work while `read` blocks.
    """
    # Imported here because a `put` that is handed its whole input needs neither.
    from queue import Empty, Queue
    from threading import Thread

    queue: Queue[bytes | Exception | None] = Queue(QUEUED_BLOCKS)

    def fill() -> None:
        try:
            while block := read(BLOCK_BYTES):
                queue.put(block)
            queue.put(None)
        except Exception as error:  # noqa: BLE001 - it is raised again in the caller's thread.
            queue.put(error)

    Thread(target=fill, daemon=True).start()
    while True:
        try:
            item = queue.get(timeout=QUIET_SECONDS)
        except Empty:
            item = b""
        if item is None:
            return
        if isinstance(item, Exception):
            raise item
        yield item
