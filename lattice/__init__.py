"""lattice: git for what coding agents said and saw. See docs/python.md.

The names in `__all__` are public and stay compatible. Everything else is internal.
"""

from lattice.api import Store
from lattice.errors import LatticeError

__all__ = ["LatticeError", "Store"]
