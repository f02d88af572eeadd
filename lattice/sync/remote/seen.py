"""Remembers an encrypted remote as this store last saw it, so that a host cannot wind it back."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from lattice.errors import Declined
from lattice.sync.remote.sealed import Manifest, Sealed
from lattice.sync.tracking import HexId
from lattice.system.files import ensure_directory, read_if_present, write_atomically
from objects_format import codec
from objects_format.errors import FormatError


class Seen(Struct, frozen=True):
    """A remote's manifest, in the clear and as it lies there, and the names of its segments."""

    manifest: Manifest
    encrypted: bytes
    segments: list[HexId]

    @property
    def sealed(self) -> Sealed:
        return Sealed(self.encrypted, [name.encode() for name in self.segments])


def read_seen(path: Path) -> Seen | None:
    with suppress(FormatError):
        return codec.decode(read_if_present(path) or b"", Seen)
    return None


def write_seen(path: Path, manifest: Manifest, sealed: Sealed) -> None:
    ensure_directory(path.parent)
    seen = Seen(manifest, sealed.manifest, [name.decode() for name in sealed.segments])
    write_atomically(path, codec.encode(seen))


def require_successor(seen: Manifest, current: Manifest | None) -> None:
    """Refuses a remote that does not follow from the one that was seen."""
    if current is None:
        problem = "is empty, though this store has synced with it"
    elif current.remote != seen.remote:
        problem = "is not the one that this store has synced with"
    elif current.counter <= seen.counter and current != seen:
        problem = f"was wound back: it is at push {current.counter}, and this store saw a push {seen.counter}"
    else:
        return
    raise Declined(
        f"The encrypted remote {problem}.",
        "If you restored or replaced it yourself, remove the remote and add it again, then pull and push.",
    )
