"""Progress bars on stderr, for a terminal only, and only once the work has proved slow."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_PATIENCE_SECONDS = 0.5
_KEY = "lattice.system.progress"


class ProgressBars:
    def __init__(self) -> None:
        self._enabled = sys.stderr.isatty()
        self._next = time.monotonic() + _PATIENCE_SECONDS
        self._display: Progress | None = None
        self._shown: tuple[str, TaskID] | None = None

    def __call__(self, task: str, done: int, total: int | None) -> None:
        if not self._enabled or time.monotonic() < self._next:
            return
        self._next = time.monotonic() + 0.05
        display = self._display = self._display or _start()
        if self._shown is None or self._shown[0] != task:
            if self._shown:
                display.remove_task(self._shown[1])
            self._shown = task, display.add_task(task, total=total)
        display.update(self._shown[1], completed=done, total=total)

    def close(self) -> None:
        if self._display:
            self._display.stop()
        self._display = self._shown = None


def _start() -> Progress:
    from rich.console import Console
    from rich.progress import Progress

    display = Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    )
    display.start()
    return display


def progress() -> ProgressBars:
    """The running command's bars. They go when it prints or ends."""
    context = click.get_current_context()
    if _KEY not in context.meta:
        context.meta[_KEY] = ProgressBars()
        context.call_on_close(context.meta[_KEY].close)
    bars: ProgressBars = context.meta[_KEY]
    return bars


def clear_progress() -> None:
    context = click.get_current_context(silent=True)
    if context and _KEY in context.meta:
        context.meta[_KEY].close()
