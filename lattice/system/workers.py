"""Runs a function over tasks on several cores.

`multiprocessing` would either fork a process that has threads, or import the caller's `__main__`
again, which breaks any script without a guard. These workers are fresh interpreters that read
tasks from a pipe, so they also end when their parent is killed.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from queue import SimpleQueue
from typing import Any, TypeVar

from lattice.errors import LatticeError

T = TypeVar("T")
R = TypeVar("R")

_MAX_WORKERS = 16
"""Each takes up to 100 MiB. With this many, nearly all of an import's time is its parent's own work."""
_START = "import sys; sys.path[:] = sys.argv[1:]; from lattice.system.workers import serve; serve()"


class _Worker:
    """One worker process, which is sent a pickled task and answers with a pickled result."""

    def __init__(self) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *sys.path], stdin=pipe, stdout=pipe
        )

    def call(self, function: Callable[[T], R], task: T) -> R:
        """Runs `function(task)` in the worker, and returns its result or raises its error."""
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump((function, task), self._process.stdin)
            self._process.stdin.flush()
            result: R
            error, result = pickle.load(self._process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as lost:
            raise LatticeError(
                "A worker process died.", "Check that memory has not run out, and try again."
            ) from lost
        if error:
            raise error
        return result

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        """Closes the pipes and waits for the process to end."""
        with suppress(OSError), self._process:
            pass


def parallel_map(function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
    """Yields `function(task)` for each task, in order. Only a few results are held at a time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    tasks = iter(tasks)
    first_tasks = list(islice(tasks, min(cores, _MAX_WORKERS)))
    if not first_tasks:
        return
    workers = [_Worker() for _ in first_tasks]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def run(task: T) -> R:
        worker = idle.get()
        try:
            return worker.call(function, task)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(len(workers))
    running: deque[Future[R]] = deque()
    try:
        for task in chain(first_tasks, tasks):
            running.append(threads.submit(run, task))
            if len(running) > 2 * len(workers):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for worker in workers:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            worker.close()


def serve() -> None:
    """Runs in a worker process: answers tasks from standard input until it closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what an interrupt means.
    gc.set_threshold(100_000)  # The work makes many objects and next to no cycles.
    # With PYTHONUNBUFFERED, `sys.stdout.buffer` would drop the rest of a write that Ctrl-Z interrupts.
    tasks, results = sys.stdin.buffer, os.fdopen(sys.stdout.fileno(), "wb")
    sys.stdout = sys.stderr
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            pickle.dump(_attempt(*pickle.load(tasks)), results)
            results.flush()
    os._exit(0)


def _attempt(function: Callable[[Any], Any], task: Any) -> tuple[Exception | None, Any]:
    """Returns the error that the task raised, or None, and its result."""
    try:
        return None, function(task)
    except Exception as error:  # noqa: BLE001 - raised again in the parent.
        return error, None
