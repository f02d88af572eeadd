"""Checks a citation as a stranger would: from the source file, with none of lattice's readers."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import msgspec
from blake3 import blake3

from lattice.api import Evidence
from lattice.citations import Citation


class _Document(msgspec.Struct):
    messages: list[msgspec.Raw]


def is_intact(result: Evidence) -> bool:
    """Whether the cited place holds bytes that have both hashes and say what the excerpt says."""
    record = _cited_bytes(result.source)
    return (
        record is not None
        and blake3(record).hexdigest() == result.id
        and sha256(record).hexdigest() == result.source.sha256
        and _quotes(result, record)
    )


def _cited_bytes(source: Citation) -> bytes | None:
    """Returns the line or the message that a citation names, read from its source file."""
    if source.path is None or not Path(source.path).is_file():
        return None
    data = Path(source.path).read_bytes()
    if source.pointer is None:
        return dict(enumerate(data.splitlines(), 1)).get(source.line or 0)
    messages = msgspec.json.decode(data, type=_Document).messages
    return {f"/messages/{number}": bytes(raw) for number, raw in enumerate(messages)}.get(source.pointer)


def _quotes(result: Evidence, record: bytes) -> bool:
    """Returns whether the result's excerpt appears in the record."""
    strings = list(_strings(msgspec.json.decode(record)))
    # A tool call is shown as its name and arguments, which are apart in the record.
    pieces = result.text.replace(":", " ").split() if result.kind == "tool_call" else [result.text]
    return all(any(piece in string for string in strings) for piece in pieces)


def _strings(value: object) -> Iterator[str]:
    """Yields every string in a JSON value, keys included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(item)
