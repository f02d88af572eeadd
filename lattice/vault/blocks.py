"""Reading a stream as it arrives, without waiting for ever when it is quiet."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Thread

BLOCK_BYTES = 1 << 16
QUEUED_BLOCKS = 4
QUIET_SECONDS = 0.05


def arriving(read: Callable[[int], bytes]) -> Iterator[bytes]:
    """Yields what `read` gives until it ends, and an empty block whenever it has been quiet for a moment."""
    queue: Queue[bytes | Exception | None] = Queue(QUEUED_BLOCKS)

    def fill() -> None:
        try:
            while block := read(BLOCK_BYTES):
                queue.put(block)
            queue.put(None)
        except Exception as error:  # noqa: BLE001 - it is raised again in the reader's thread.
            queue.put(error)

    Thread(target=fill, daemon=True).start()
    while True:
        item: bytes | Exception | None = b""
        with suppress(Empty):
            item = queue.get(timeout=QUIET_SECONDS)
        if item is None:
            return
        if isinstance(item, Exception):
            raise item
        yield item


def file_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            yield block
