"""Sparse vectors of hashed character 4-grams: no model, and forgiving of typos and word forms."""

import math
from collections.abc import Collection, Mapping
from functools import lru_cache
from zlib import crc32

from tantivy import Query

from lattice.cache.embedders.interface import Embedding
from lattice.cache.tables.vectors import Vectors
from lattice.cache.terms import distinct_words, words_of
from lattice.cache.textindex import FEATURES, NORM, PassageHit, TextIndex, any_of
from lattice.text.words import STOP_WORDS

_STOP_WORDS = {word.encode() for word in STOP_WORDS}
_GRAM = 4
_DIMENSIONS = 1 << 20
_LONGEST_WORD = 24
_QUERY_FEATURES = 24
_PIVOT = 50
"""Added to a vector's squared length. Plain cosine would put the shortest texts first."""


def _features(word: str) -> str:
    """Returns the hashes of a word's grams in hex, each followed by a space.

    Only the lower half of the hashes is kept: similar words keep similar halves, at half the cost.
    """
    if word in STOP_WORDS or len(word) > _LONGEST_WORD or not word.isalpha():
        return ""
    marked = f"<{word}>"
    hashes = sorted(
        [crc32(marked[at : at + _GRAM].encode()) % _DIMENSIONS for at in range(len(marked) - _GRAM + 1)]
    )
    kept = hashes[: (len(hashes) + 1) // 2]
    return "%x " * len(kept) % tuple(kept)


@lru_cache(maxsize=1 << 16)
def _features_within(run: bytes) -> str:
    """Returns the features of a run of word characters, which may be several words."""
    text = run.decode()
    return _features(text) if run.isalpha() else "".join(map(_features, words_of(text)))


class Hashed:
    share = 0.2
    is_dense = False

    def embed(self, text: str) -> Embedding:
        runs = distinct_words(text.lower().encode()) - _STOP_WORDS
        features = "".join(map(_features_within, runs))
        squared_length = features.count(" ")  # Each feature counts 1.
        return Embedding(features, norm=round(math.sqrt(_PIVOT / (_PIVOT + squared_length)), 2))

    def nearest(
        self,
        vectors: Vectors,
        index: TextIndex,
        words: Mapping[str, float],
        count: int,
        keys: Collection[int] | None,
    ) -> list[PassageHit]:
        weights: dict[str, float] = {}
        for word, rarity in words.items():
            features = _features(word).split()
            for feature in features:
                if frequency := index.frequency(feature, FEATURES):
                    idf = math.log(1 + len(index) / frequency)
                    weights[feature] = weights.get(feature, 0) + idf * rarity / len(features)
        chosen = sorted(weights, key=lambda feature: (-weights[feature], feature))[:_QUERY_FEATURES]
        if not chosen:
            return []
        query = any_of(
            Query.const_score_query(index.term(feature, FEATURES), _exact(weights[feature]))
            for feature in chosen
        )
        return index.best(index.within(query, keys), count, NORM)


def _exact(weight: float) -> float:
    """Rounds a weight so that 32-bit sums come out the same in any order."""
    return round(weight * 256) / 256
