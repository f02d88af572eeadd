"""The vector channel's model, behind one interface. Vectors are given to prose only."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cache
from typing import TYPE_CHECKING, Protocol

from msgspec import Struct

if TYPE_CHECKING:
    from lattice.cache.catalog import Catalog
    from lattice.cache.textindex import PassageHit, TextIndex


class Embedding(Struct, frozen=True):
    """Sparse `features`, weighted by `norm`, go to the inverted index; a dense `vector` to the catalog."""

    features: str = ""
    norm: float = 1.0
    vector: bytes = b""


class Embedder(Protocol):
    """A stored embedding depends on its text alone, so it never goes stale as the store grows."""

    share: float
    """Its part of the fused score; BM25 has the rest."""
    is_dense: bool

    def embed(self, text: str) -> Embedding: ...

    def nearest(
        self,
        catalog: Catalog,
        index: TextIndex,
        words: Mapping[str, float],
        count: int,
        keys: Collection[int] | None,
    ) -> list[PassageHit]:
        """The `count` texts, among `keys` if given, closest to the query's weighted words."""
        ...


@cache
def load_embedder(name: str) -> Embedder:
    if name == "wordllama":
        from lattice.cache.embedders.wordllama import WordLlama

        return WordLlama()
    from lattice.cache.embedders.hashed import Hashed

    return Hashed()
