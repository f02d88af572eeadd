"""How a result says where it came from, and how to get more of it."""

from typing import Any

from msgspec import Struct

from objects_format import markers


class Citation(Struct, frozen=True):
    """Where a record was read. `sha256` is of the same bytes as its BLAKE3 id."""

    path: str | None
    line: int | None
    pointer: str | None
    sha256: str
    redacted: bool

    @classmethod
    def of(
        cls, stored: bytes, path: str | None = None, line: int | None = None, pointer: str | None = None
    ) -> "Citation":
        from hashlib import sha256

        return cls(path, line, pointer, sha256(stored).hexdigest(), markers.OPENING in stored)


class NextAction(Struct, frozen=True):
    """The call that fetches more."""

    tool: str
    arguments: dict[str, Any]
