"""Makes an object close its files between calls.

Windows deletes no file that is open, so an MCP server that sat on the cache and the packs would keep
`forget` from erasing anything.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from types import FunctionType
from typing import Any


def close_when_idle(kind: type) -> None:
    """Makes each public method of a class call `close` when it ends. The class must reopen what it needs.

    A method that another one called closes nothing, and one that returns an iterator ends with it.
    """
    for name, method in list(vars(kind).items()):
        if isinstance(method, FunctionType) and not name.startswith("_") and name != "close":
            setattr(kind, name, _closing_after(method))


def _closing_after(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        with _in_use(self):
            result = method(self, *args, **kwargs)
            if isinstance(result, Iterator):
                result = _while_in_use(self, result)
                next(result)
            return result

    return call


def _while_in_use(owner: Any, items: Iterator[Any]) -> Iterator[Any]:
    with _in_use(owner):
        yield None  # The caller takes this at once, so that the use begins before the method's own ends.
        yield from items


@contextmanager
def _in_use(owner: Any) -> Iterator[None]:
    owner._uses = getattr(owner, "_uses", 0) + 1
    try:
        yield
    finally:
        owner._uses -= 1
        if not owner._uses:
            owner.close()
