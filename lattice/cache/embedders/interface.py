"""What every embedder provides."""

from collections.abc import Collection, Mapping
from typing import Protocol

from msgspec import Struct

from lattice.cache.tables.vectors import Vectors
from lattice.cache.textindex import PassageHit, TextIndex


class Embedding(Struct, frozen=True):
    """Sparse `features`, weighted by `norm`, go to the inverted index; a dense `vector` to the catalog."""

    features: str = ""
    norm: float = 1.0
    vector: bytes = b""


class Embedder(Protocol):
    share: float
    """Its part of the fused score; BM25 has the rest."""
    is_dense: bool

    def embed(self, text: str) -> Embedding:
        """Returns a passage's embedding. It depends on the text alone, so it holds as the store grows."""
        ...

    def nearest(
        self,
        vectors: Vectors,
        index: TextIndex,
        words: Mapping[str, float],
        count: int,
        keys: Collection[int] | None,
    ) -> list[PassageHit]:
        """Returns the `count` texts, among `keys` if given, that are closest to a query's weighted words."""
        ...
