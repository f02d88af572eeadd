"""One call on a second thread. Importing `concurrent.futures` for it would slow every search."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Thread


@contextmanager
def meanwhile(work: Callable[[], object]) -> Iterator[None]:
    """Runs `work` during the block, waits for it, and raises what it raised."""
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            work()
        except BaseException as error:  # noqa: BLE001 - raised again in the caller's thread.
            errors.append(error)

    thread = Thread(target=attempt)
    thread.start()
    try:
        yield
    finally:
        thread.join()
    if errors:
        raise errors[0]
