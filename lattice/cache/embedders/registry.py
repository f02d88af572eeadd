"""Finds an embedder by its name in the settings."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from lattice.cache.embedders.interface import Embedder
from lattice.errors import InvalidArgument


@cache
def load_embedder(name: str) -> Embedder | None:
    """Returns the model, or None for `hashed`, whose vectors are of single words and are never stored."""
    if name != "wordllama":
        return None
    package = find_spec("wordllama")
    if package is None or package.origin is None:
        raise InvalidArgument(
            "search.embedder is wordllama, which is not installed.",
            "Install lattice with its `semantic` extra, or run `lattice config search.embedder hashed`.",
        )
    from lattice.cache.embedders.wordllama import WordLlama

    return WordLlama(Path(package.origin).parent)
