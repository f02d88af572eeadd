"""Encodes a tool's reply as one JSON document that stays within a size."""

from collections.abc import Callable
from typing import Any

import msgspec
from msgspec.structs import replace

from lattice.api import Message, Window

MIN_REPLY_BYTES = 4096
DEFAULT_REPLY_BYTES = 12_288
MAX_REPLY_BYTES = 32_768
MAX_ERROR_CHARACTERS = 2000
_SHORTEST_NEIGHBOUR = 100
CODEX_REPLY_BYTES = 11_500
"""Codex cuts the middle out of a reply near 12,000 characters, its own wrapping included."""


def encode(document: object, max_bytes: int) -> str:
    """Returns `document` as JSON. If too long, its lists and strings are cut and it is marked `abridged`."""
    data = msgspec.json.encode(document)
    max_items = 64
    while len(data) > max_bytes and max_items:
        max_items //= 2
        data = msgspec.json.encode(_abridge(msgspec.to_builtins(document), max_items) | {"abridged": True})
    return data.decode()


def _abridge(value: Any, max_items: int) -> Any:
    """Cuts every list in `value` to `max_items`, and its objects and strings in proportion."""
    if isinstance(value, dict):
        kept = list(value.items())[: 32 + max_items]  # A struct's own fields always stay.
        return {key: _abridge(item, max_items) for key, item in kept}
    if isinstance(value, list | tuple):
        return [_abridge(item, max_items) for item in value[:max_items]]
    if isinstance(value, str):
        return value[: 64 * (max_items + 1)]
    return value


def with_short_neighbours(window: Window, max_bytes: int) -> Window:
    """Cuts the longest of the messages around a window, and then drops the furthest, until they fit."""
    before, after = window.before, window.after
    length = max_bytes
    while len(msgspec.json.encode([before, after])) > max_bytes:
        if length > _SHORTEST_NEIGHBOUR:
            length = length * 3 // 4
            before, after = ([_cut(message, length) for message in side] for side in (before, after))
        else:
            before, after = (before[1:], after) if len(before) > len(after) else (before, after[:-1])
    return replace(window, before=before, after=after)


def _cut(message: Message, length: int) -> Message:
    return message if len(message.text) <= length else replace(message, text=f"{message.text[:length]}…")


def fit_codex(make_reply: Callable[[int], str], max_bytes: int) -> str:
    """Calls `make_reply` with ever smaller sizes, until the reply fits Codex even as a quoted JSON string."""
    max_bytes = min(max_bytes, CODEX_REPLY_BYTES)
    while True:
        reply = make_reply(max_bytes)
        size_ratio = len(msgspec.json.encode(reply)) / CODEX_REPLY_BYTES
        if size_ratio <= 1 or max_bytes == MIN_REPLY_BYTES:  # Quoting at most doubles a reply.
            return reply
        used_bytes = min(max_bytes, len(reply.encode()))
        max_bytes = max(MIN_REPLY_BYTES, int(used_bytes / size_ratio * 0.95))
