"""lattice: git for what coding agents said and saw. See docs/python.md.

The names in `__all__`, and the fields of the values that `Store` returns, are public and stay
compatible. Everything else is internal.
"""

from lattice.api import Store
from lattice.errors import (
    Declined,
    InvalidArgument,
    LatticeError,
    NameNotFound,
    StoreBusy,
    StoreDamaged,
    StoreNotFound,
    StoreTooNew,
)

__all__ = [
    "Declined",
    "InvalidArgument",
    "LatticeError",
    "NameNotFound",
    "Store",
    "StoreBusy",
    "StoreDamaged",
    "StoreNotFound",
    "StoreTooNew",
]
