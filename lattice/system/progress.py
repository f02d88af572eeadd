"""The callback through which long operations report their progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called often with a task's name, the work done, and the total if that is known."""


def silent(task: str, done: int, total: int | None) -> None:
    """Shows nothing."""
