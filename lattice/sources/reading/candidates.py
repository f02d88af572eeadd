"""Which agents the readers ask about a source: all of them, or for a while only those of release 1.0.0."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from lattice.sources import registry
from lattice.sources.agent import Agent
from objects_format.layout import FIRST_AGENTS

_names: ContextVar[tuple[str, ...]] = ContextVar("agents", default=registry.AGENTS)


def names() -> tuple[str, ...]:
    """Returns the names of the agents to ask, in order."""
    return _names.get()


def agents() -> Iterator[Agent]:
    """Yields the agents to ask, in order."""
    return map(registry.agent, names())


@contextmanager
def first_release_only() -> Iterator[None]:
    """Makes the readers detect as release 1.0.0 did. They are lazy, so finish reading inside the block."""
    token = _names.set(tuple(name for name in registry.AGENTS if name in FIRST_AGENTS))
    try:
        yield
    finally:
        _names.reset(token)
