"""What every learned embedder provides."""

from collections.abc import Callable, Collection, Mapping
from typing import Protocol

from lattice.cache.tables.vectors import Vectors
from lattice.cache.textindex import PassageHit

Nearest = Callable[[int, Collection[int] | None], list[PassageHit]]
"""Given a count and perhaps the keys to choose among, returns the closest texts, scored by their cosine."""


class Embedder(Protocol):
    share: float
    """Its part of the fused score; BM25 has the rest."""

    def embed(self, text: str) -> bytes:
        """Returns a short passage's vector. It depends on the text alone, so it holds as the store grows."""
        ...

    def compare(self, vectors: Vectors, words: Mapping[str, float]) -> Nearest:
        """Compares every stored vector with a query's weighted words."""
        ...
