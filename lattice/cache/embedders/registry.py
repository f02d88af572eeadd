"""Finds an embedder by its name in the settings."""

from functools import cache

from lattice.cache.embedders.hashed import Hashed
from lattice.cache.embedders.interface import Embedder


@cache
def load_embedder(name: str) -> Embedder:
    if name == "wordllama":
        from lattice.cache.embedders.wordllama import WordLlama

        return WordLlama()
    return Hashed()
