"""lattice: git for what coding agents said and saw. See docs/python.md.

The names in `__all__`, and the fields of the values that `Store` returns, are public and stay
compatible. Everything else is internal.
"""

from typing import TYPE_CHECKING

from lattice.errors import (
    Declined,
    InvalidArgument,
    LatticeError,
    NameNotFound,
    RemoteAhead,
    RemoteUnreachable,
    StoreBusy,
    StoreDamaged,
    StoreNotFound,
    StoreTooNew,
)

if TYPE_CHECKING:
    from lattice.api import Store
else:

    def __getattr__(name: str) -> object:
        """Loads `Store` on first use, so that `lattice.__main__` runs before anything heavy is imported."""
        if name != "Store":
            raise AttributeError(f"module 'lattice' has no attribute {name!r}")
        from lattice.api import Store

        return Store

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Declined",
    "InvalidArgument",
    "LatticeError",
    "NameNotFound",
    "RemoteAhead",
    "RemoteUnreachable",
    "Store",
    "StoreBusy",
    "StoreDamaged",
    "StoreNotFound",
    "StoreTooNew",
]
