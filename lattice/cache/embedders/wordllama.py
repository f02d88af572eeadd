"""Dense vectors: the sum of learned word vectors, from the weights in wordllama's own wheel.

The files are read directly, because the package's loader falls back on downloading. Vectors are whole
numbers, which 32-bit floats multiply and add exactly at this size, so every machine gets the same cosines.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from lattice.cache.embedders.interface import Nearest
from lattice.cache.tables.vectors import VectorMatrix, Vectors
from lattice.cache.textindex import PassageHit

Floats = NDArray[np.float32]

_WEIGHTS = "weights/l2_supercat_256.safetensors"
_TOKENIZER = "tokenizers/l2_supercat_tokenizer_config.json"
_DIMENSIONS = 256
_LENGTH = 400
"""Of every vector. Its parts then all but always fit in a byte."""
_BLOCK_ROWS = 8192
_ASSUMED_VECTORS = 20
"""The mean of a few vectors is those vectors, so in a small store it is shrunk toward nothing."""
_WORD = re.compile(r"[^\W\d_]{2,40}")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class WordLlama:
    share = 0.35

    def __init__(self, package: Path) -> None:
        self._table = load_file(package / _WEIGHTS)["embedding.weight"]
        self._tokenizer = Tokenizer.from_file(str(package / _TOKENIZER))
        self._tokenizer.no_padding()
        self._word = lru_cache(maxsize=1 << 14)(self._sum_of_tokens)
        self._centred: _Centred | None = None

    def embed(self, text: str) -> bytes:
        """Counts each word once, and leaves out the markup and numbers that all of a log's texts share."""
        words = dict.fromkeys(_WORD.findall(_HUMP.sub(" ", text).lower()))
        return _quantised([self._word(word) for word in words]).astype(np.int8).tobytes()

    def compare(self, vectors: Vectors, words: Mapping[str, float]) -> Nearest:
        matrix = vectors.matrix()
        if self._centred is None or self._centred.matrix is not matrix:
            self._centred = _Centred(matrix)
        query = _quantised([self._word(word) * round(weight, 3) for word, weight in words.items()])
        cosines = self._centred.cosines(query)
        rows = np.argsort(-cosines, kind="stable")[: np.count_nonzero(cosines > 0)].tolist()

        def nearest(count: int, keys: Collection[int] | None) -> list[PassageHit]:
            best: dict[int, PassageHit] = {}
            for row in rows:
                if len(best) >= count:
                    break
                key = matrix.keys[row]
                if key not in best and (keys is None or key in keys):
                    best[key] = PassageHit(key, matrix.starts[row], float(cosines[row]))
            return list(best.values())

        return nearest

    def _sum_of_tokens(self, word: str) -> Floats:
        tokens = self._tokenizer.encode(word, add_special_tokens=False).ids
        total: Floats = self._table[tokens].sum(axis=0, dtype=np.float32)
        return total


class _Centred:
    """A store's vectors less their mean, which tells no texts apart."""

    def __init__(self, matrix: VectorMatrix) -> None:
        self.matrix = matrix
        self._rows = np.frombuffer(matrix.data, np.int8).reshape(-1, _DIMENSIONS)
        total = self._rows.sum(axis=0, dtype=np.int64)
        self._mean = (total / (len(self._rows) + _ASSUMED_VECTORS)).round().astype(np.float32)
        squares = np.concatenate([np.einsum("ij,ij->i", block, block) for block in self._blocks()])
        self._lengths = np.sqrt(np.maximum(squares, 1))

    def cosines(self, query: Floats) -> Floats:
        products = np.concatenate([block @ query for block in self._blocks()])
        cosines: Floats = products / (self._lengths * _LENGTH)
        return cosines

    def _blocks(self) -> Iterator[Floats]:
        """Yields them a block at a time, since floats take four times the memory. There is always one."""
        for start in range(0, len(self._rows) or 1, _BLOCK_ROWS):
            yield self._rows[start : start + _BLOCK_ROWS] - self._mean


def _quantised(vectors: list[Floats]) -> Floats:
    """Returns the sum of some vectors, scaled to whole numbers of one byte each."""
    total = np.array(vectors, np.float32).reshape(-1, _DIMENSIONS).sum(axis=0)
    length = np.sqrt(np.square(total).sum()) or 1
    scaled: Floats = (total * (_LENGTH / length)).round().clip(-127, 127)
    return scaled
