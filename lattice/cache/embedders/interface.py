"""What every learned embedder provides."""

from collections.abc import Collection, Mapping
from typing import Protocol

from lattice.cache.tables.vectors import Vectors
from lattice.cache.textindex import PassageHit


class Embedder(Protocol):
    share: float
    """Its part of the fused score; BM25 has the rest."""

    def embed(self, text: str) -> bytes:
        """Returns a short passage's vector. It depends on the text alone, so it holds as the store grows."""
        ...

    def nearest(
        self,
        vectors: Vectors,
        words: Mapping[str, float],
        count: int,
        keys: Collection[int] | None,
    ) -> list[PassageHit]:
        """Returns the `count` texts, among `keys` if given, that are closest to a query's weighted words."""
        ...
