"""Database rows and the files of a tree, as the pieces of one log."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from lattice.sources.containers import spans
from lattice.sources.values import Fields, decode_or_none, fields
from objects_format.framing import Piece

_NEWLINE = Piece(b"\n", framing=True)
_KEY_NAME = re.compile(rb'(?i)[{,]\s*"[\w-]*encryption_?key\w*"\s*:\s*')
# The same within JSON that a row holds as a string, where its quotes are escaped.
_QUOTED_KEY = re.compile(rb'(?i)(encryption_?key\w*(\\+)"\s*:\s*\2")[^"\\]*')


def record(data: bytes, hint: str | None = None, file: str | None = None) -> Iterator[Piece]:
    """Yields a row or a file as one record, followed by a newline as framing."""
    yield Piece(data, hint=hint, file=file)
    yield _NEWLINE


def header(data: bytes) -> Piece:
    """Returns as framing a row that changes as its conversation goes on.

    As a record, each state would be kept for ever.
    """
    return Piece(data + b"\n", framing=True)


def encode(row: Fields) -> bytes:
    return msgspec.json.encode(row)


def decoded(data: bytes) -> Fields:
    """Returns the JSON object in a column, or an empty object if it holds none."""
    return fields(decode_or_none(data))


def without_keys(value: Any) -> bytes:
    """Returns a column's bytes with every `*EncryptionKey` member emptied, and otherwise as they are."""
    data = value if isinstance(value, bytes) else b""
    if b"encryption" not in data.lower():
        return data
    kept = []
    done = 0
    for name in _KEY_NAME.finditer(data):
        if name.start() >= done:
            kept += [data[done : name.end()], b"null"]
            done = spans.value_end(data, name.end()) or len(data)
    return _QUOTED_KEY.sub(rb"\1", b"".join([*kept, data[done:]]))
