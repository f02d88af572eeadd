"""Finds an embedder by its name in the settings."""

from functools import cache

from lattice.cache.embedders.interface import Embedder


@cache
def load_embedder(name: str) -> Embedder | None:
    """Returns the model, or None for `hashed`, whose vectors are of single words and are never stored."""
    if name == "wordllama":
        from lattice.cache.embedders.wordllama import WordLlama

        return WordLlama()
    return None
