"""A file lock that the operating system frees when its holder dies.

`filelock` does the same, but importing it would add 23 ms to every `put`.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lattice.errors import StoreBusy

_POLL_SECONDS = 0.005

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _try_lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(
    path: Path, timeout: float | None = None, on_wait: Callable[[], None] | None = None
) -> Iterator[None]:
    """Holds the lock at `path`. Not reentrant.

    Raises `StoreBusy` after waiting for `timeout` seconds; None waits for ever. After the first second of
    waiting, `on_wait` is called at each attempt.
    """
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        began = time.monotonic()
        while not _acquire(descriptor):
            waited = time.monotonic() - began
            if timeout is not None and waited >= timeout:
                raise StoreBusy(
                    "Another lattice command is writing to the store.", "Try again when it is done."
                )
            if on_wait and waited > 1:
                on_wait()
            time.sleep(min(0.1, _POLL_SECONDS + waited / 20))
        yield
    finally:
        os.close(descriptor)


def _acquire(descriptor: int) -> bool:
    """Tries once to take the lock, and returns whether that worked."""
    try:
        _try_lock(descriptor)
    except (BlockingIOError, PermissionError):
        return False
    return True
