"""Finds an embedder by its name in the settings."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from lattice.errors import InvalidArgument

if TYPE_CHECKING:
    from lattice.cache.embedders.interface import Embedder


@cache
def load_embedder(name: str) -> "Embedder | None":
    """Returns the model, or None for `hashed`, whose vectors are of single words and are never stored."""
    if name != "wordllama":
        return None
    from importlib.util import find_spec

    package = find_spec("wordllama")
    if package is None or package.origin is None:
        raise InvalidArgument(
            "search.embedder is wordllama, which is not installed.",
            "Install lattice with its `semantic` extra, or run `lattice config search.embedder hashed`.",
        )
    from lattice.cache.embedders.wordllama import WordLlama

    return WordLlama(Path(package.origin).parent)
