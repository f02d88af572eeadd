"""Groups work into batches of about equal size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

BATCH_BYTES = 3 * 1024 * 1024
PARALLEL_BYTES = 4 * BATCH_BYTES
"""Work smaller than this takes less time than starting the workers."""

_OVERHEAD_BYTES = 16 * 1024
"""Added to the size of each item, since even an empty file takes time."""


def batched(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """Yields the items in order, in lists whose sizes add up to about `BATCH_BYTES`."""
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item) + _OVERHEAD_BYTES
        if total >= BATCH_BYTES:
            yield batch
            batch = []
            total = 0
    if batch:
        yield batch
