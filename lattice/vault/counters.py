"""Running totals of the vault's work on this machine, for `status`. Losing them loses nothing else."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import astuple

from lattice.errors import StoreBusy
from lattice.system.files import write_atomically
from lattice.system.lock import locked
from objects_format import codec
from objects_format.errors import FormatError

_FILE = "counters.json"
_LARGEST = 2**53 - 1  # What any reader of JSON holds exactly.
_LOCK_SECONDS = 0.5


class Counters(Struct, frozen=True, kw_only=True):
    """The totals.

    `bytes_in` is the size of what `put` archived, and `bytes_shown` of what the model got for it.
    """

    archived: int = 0
    replaced: int = 0
    bytes_in: int = 0
    bytes_shown: int = 0
    failures: int = 0
    reductions: int = 0
    tokens_saved: int = 0

    def __add__(self, other: "Counters") -> "Counters":
        totals = (min(a + b, _LARGEST) for a, b in zip(astuple(self), astuple(other), strict=True))
        return Counters(**dict(zip(self.__struct_fields__, totals, strict=True)))


def read_counters(store: Path) -> Counters:
    """Returns the totals, or zeros if their file is missing or damaged."""
    with suppress(OSError, FormatError):
        return codec.decode((store / _FILE).read_bytes(), Counters)
    return Counters()


def count(store: Path, more: Counters) -> None:
    """Adds to the totals if it can. No tool result waits for long, or fails, for a statistic."""
    with suppress(OSError, StoreBusy), locked(store / "counters.flock", _LOCK_SECONDS):
        write_atomically(store / _FILE, codec.encode(read_counters(store) + more), durable=False)
