"""Finds conversations that lie under keys, as in `{"train": [...]}` or `{"chats": {"a1": {...}}}`."""

from collections.abc import Iterator
from typing import Any

from lattice.sources import limits
from lattice.sources.adapter import EACH
from lattice.sources.reading.detection import find_layout
from lattice.sources.registry import FALLBACK, adapter
from lattice.sources.values import array, fields

_DEEPEST = 4


def conversation_paths(document: Any, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Yields the path of each conversation among an object's members, with `EACH` for an array of them."""
    for key, value in fields(document).items():
        path = (*above, key)
        if any(map(find_layout, array(value)[: limits.OPENING_RECORDS])):
            yield (*path, EACH)
        elif _is_conversation(value):
            yield path
        elif len(path) < _DEEPEST:
            yield from conversation_paths(value, path)


def _is_conversation(value: Any) -> bool:
    """Says whether a value is a conversation or its list of messages, and not only a holder of some."""
    if isinstance(value, list):
        return adapter(FALLBACK).layout({"messages": value}) is not None
    found = find_layout(value) if isinstance(value, dict) else None
    return found is not None and not (found[0] == FALLBACK and len(found[1].messages) > 2)
