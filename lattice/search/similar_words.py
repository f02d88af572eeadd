"""Finds the words that are spelled much like another, by vectors of hashed character trigrams.

They join what a stemmer leaves apart: "cancellation" and "cancel", "config" and "configuration", and a word
with two slips in it. A vector is a Python integer with a bit for each trigram, so a cosine takes one `&`.
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from zlib import crc32

_GRAM = 3
_DIMENSIONS = 1024
_SHORTEST = 5
"""Short words that look alike are mostly different words."""
_LEAST_COSINE = 0.78
_LEAST_COSINE_IF_UNKNOWN = 0.62
_MOST = 4


def nearest_words(word: str, among: Iterable[str], *, is_known: bool) -> list[str]:
    """Returns the few words that are most like `word`, nearest first, and none that is not much like it.

    A word that the store does not know may be mistyped, so less likeness will do.
    """
    if len(word) < _SHORTEST or not (word.isalpha() and word.isascii()):
        return []
    vector, least = _vector(word), _LEAST_COSINE if is_known else _LEAST_COSINE_IF_UNKNOWN
    others = (other for other in among if other != word and len(other) >= _SHORTEST and other.isalpha())
    ranked = sorted((-_cosine(vector, _vector(other)), other) for other in others)
    return [other for negated, other in ranked[:_MOST] if -negated >= least]


def _cosine(first: int, second: int) -> float:
    return (first & second).bit_count() / math.sqrt(first.bit_count() * second.bit_count() or 1)


@lru_cache(maxsize=1 << 14)
def _vector(word: str) -> int:
    marked = f"<{word}".encode()  # The end has no mark, since that is where a word's forms differ.
    return sum({1 << crc32(marked[at : at + _GRAM]) % _DIMENSIONS for at in range(len(marked) - _GRAM + 1)})
