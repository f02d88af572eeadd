"""JSON that is written back as it was read, where `json` would turn 1.10 into 1.1 and 1e999 into Infinity."""

import json
from collections.abc import Mapping
from typing import Any


class Number:
    """A number as it was spelled."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def __str__(self) -> str:
        return self.spelling


class RepeatedKeys(dict[str, Any]):
    """An object that names a key twice. It reads as JSON parsers read it, and keeps every member."""

    def __init__(self, members: list[tuple[str, Any]]) -> None:
        super().__init__(members)
        self.members = members


def loads(data: bytes) -> Any:
    """Parses JSON, keeping the spelling of numbers and every repeated key."""
    return json.loads(
        data, parse_int=Number, parse_float=Number, parse_constant=Number, object_pairs_hook=_object
    )


def dumps(value: Any, *, ascii_only: bool = False) -> str:
    """Returns compact JSON. A value that JSON cannot hold is written as a string."""
    if isinstance(value, Number):
        return value.spelling
    if isinstance(value, Mapping):
        members = value.members if isinstance(value, RepeatedKeys) else value.items()
        parts = [
            f"{dumps(str(key), ascii_only=ascii_only)}:{dumps(member, ascii_only=ascii_only)}"
            for key, member in members
        ]
        return "{" + ",".join(parts) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join([dumps(item, ascii_only=ascii_only) for item in value]) + "]"
    return json.dumps(value, ensure_ascii=ascii_only, default=str)


def json_size(value: Any) -> int:
    """Returns a value's size in bytes as compact JSON.

    The size is the same alone and inside a document, so savings add up.
    """
    return len(dumps(value).encode(errors="replace"))


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(members)
    return plain if len(plain) == len(members) else RepeatedKeys(members)
