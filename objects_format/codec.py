"""Nodes as bytes: one line of compact JSON, fields in declared order, defaults left out."""

from typing import TypeVar

import msgspec

from objects_format.errors import FormatError

T = TypeVar("T")


def encode(node: object) -> bytes:
    """Returns the stored bytes of a node."""
    return msgspec.json.encode(node) + b"\n"


def decode(data: bytes, kind: type[T]) -> T:
    """Reads a node and checks its types, or raises `FormatError`. Unknown fields are ignored."""
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FormatError(f"not a valid {kind.__name__}: {error}") from error
