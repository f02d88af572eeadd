"""Groups work into batches of about equal size."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

BATCH_BYTES = 3 * 1024 * 1024
PARALLEL_BYTES = 4 * BATCH_BYTES
"""Less than this is done sooner than workers can start."""

_OVERHEAD_BYTES = 16 * 1024


def batched(items: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    batch: list[T] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item) + _OVERHEAD_BYTES
        if total >= BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
