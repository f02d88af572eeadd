"""What a model is sent when it asks the store something: one JSON document, never larger than a bound."""

from collections.abc import Callable
from typing import Any

import msgspec

from lattice.api import Store
from lattice.hosts.scope import Project
from lattice.sessions.show import Window
from lattice.sessions.windows import DEFAULT_MATCHES, DEFAULT_WINDOW_BYTES

MIN_REPLY_BYTES, DEFAULT_REPLY_BYTES, MAX_REPLY_BYTES = 4096, 12_288, 32_768
MAX_ERROR_CHARACTERS = 2000
MAX_WINDOW_BYTES = 32_768
MAX_WINDOW_REPLY_BYTES = 40_960
"""A full window with its citation. JSON can make text six times as long, so a window may have to shrink."""
CODEX_REPLY_BYTES = 11_500
"""Codex cuts the middle out of a reply near 12,000 characters, its own wrapping included."""


def encode(document: object, max_bytes: int = DEFAULT_REPLY_BYTES) -> str:
    """`document` as JSON. If that is too long, its lists and strings are cut and it is marked `abridged`."""
    data, items = msgspec.json.encode(document), 64
    while len(data) > max_bytes and items:
        items //= 2
        data = msgspec.json.encode(_abridge(msgspec.to_builtins(document), items) | {"abridged": True})
    return data.decode()


def _abridge(value: Any, items: int) -> Any:
    if isinstance(value, dict):
        return {key: _abridge(item, items) for key, item in list(value.items())[: 32 + items]}
    if isinstance(value, list | tuple):
        return [_abridge(item, items) for item in value[:items]]
    return value[: 64 * (items + 1)] if isinstance(value, str) else value


def fit_codex(reply: Callable[[int], str], max_bytes: int) -> str:
    """`reply(max_bytes)`, asked for less until it fits Codex even when quoted as a JSON string."""
    max_bytes = min(max_bytes, CODEX_REPLY_BYTES)
    while True:
        text = reply(max_bytes)
        excess = len(msgspec.json.encode(text)) / CODEX_REPLY_BYTES
        if excess <= 1 or max_bytes == MIN_REPLY_BYTES:  # Quoting at most doubles a reply.
            return text
        max_bytes = max(MIN_REPLY_BYTES, int(min(max_bytes, len(text.encode())) / excess * 0.95))


def fetch(
    store: Store,
    name: str,
    offset: int,
    limit: int | None,
    query: str | None,
    *,
    project: Project | None,
    max_bytes: int = MAX_WINDOW_REPLY_BYTES,
) -> object:
    """A window on whatever `name` stands for, or the lines of it that have `query`; or a snapshot."""
    default, most = (DEFAULT_MATCHES, DEFAULT_MATCHES) if query else (DEFAULT_WINDOW_BYTES, MAX_WINDOW_BYTES)
    limit = min(limit or default, most)
    while True:
        shown = store.show(name, offset=offset, limit=limit, grep=query or None, project=project)
        excess = len(msgspec.json.encode(shown)) / max_bytes
        if excess <= 1 or limit == 1 or not isinstance(shown, Window):
            return shown
        limit = max(1, int(limit / excess * 0.9))
