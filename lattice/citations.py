"""How a result says where it came from, and how to get more of it."""

from typing import Any

from msgspec import Struct

from objects_format import markers


class Citation(Struct, frozen=True):
    """Where a record was read. `sha256` is the hash of its stored bytes, which its BLAKE3 id also hashes."""

    path: str | None
    line: int | None
    pointer: str | None
    sha256: str
    redacted: bool

    @classmethod
    def of(
        cls, stored: bytes, path: str | None = None, line: int | None = None, pointer: str | None = None
    ) -> "Citation":
        """Returns the citation for a record with the bytes `stored`."""
        from hashlib import sha256  # It loads OpenSSL, which most commands can do without.

        return cls(path, line, pointer, sha256(stored).hexdigest(), markers.OPENING in stored)


class NextAction(Struct, frozen=True):
    """The tool call that fetches more of a result."""

    tool: str
    arguments: dict[str, Any]
