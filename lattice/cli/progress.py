"""Progress bars on stderr, for a terminal only, and only once the work has proved slow."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY_SECONDS = 0.5
_REDRAW_SECONDS = 0.05
_BAR_KEY = "lattice.progress_bar"


class ProgressBar:
    """A `progress` callback for `Store` that draws one bar, for the task that reported last."""

    def __init__(self) -> None:
        self._enabled = sys.stderr.isatty()
        self._next_draw = time.monotonic() + _DELAY_SECONDS
        self._display: Progress | None = None

    def __call__(self, task: str, done: int, total: int | None) -> None:
        if not self._enabled or time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + _REDRAW_SECONDS
        if self._display is None:
            self._display = _start_display()
        for shown in self._display.tasks:
            if shown.description != task:
                self._display.remove_task(shown.id)
        if not self._display.tasks:
            self._display.add_task(task, total=total)
        self._display.update(self._display.task_ids[0], completed=done, total=total)

    def close(self) -> None:
        """Erases the bar. It comes back at the next report."""
        if self._display:
            self._display.stop()
        self._display = None


def _start_display() -> Progress:
    """Loads rich and starts drawing. Most commands end before they need it."""
    from rich.console import Console
    from rich.progress import Progress

    display = Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    )
    display.start()
    return display


def progress() -> ProgressBar:
    """Returns the running command's progress bar, which is erased when the command prints or ends."""
    context = click.get_current_context()
    if _BAR_KEY not in context.meta:
        context.meta[_BAR_KEY] = ProgressBar()
        context.call_on_close(context.meta[_BAR_KEY].close)
    bar: ProgressBar = context.meta[_BAR_KEY]
    return bar


def clear_progress() -> None:
    """Erases the progress bar, if there is one, so that output does not mix with it."""
    context = click.get_current_context(silent=True)
    if context and _BAR_KEY in context.meta:
        context.meta[_BAR_KEY].close()
