"""Dense vectors: the mean of learned token vectors, from the weights in wordllama's own wheel.

The files are read directly, because the package's loader falls back on downloading.
"""

from collections.abc import Collection, Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lattice.cache.tables.vectors import Vectors
from lattice.cache.textindex import PassageHit
from lattice.errors import InvalidArgument

_WEIGHTS = "weights/l2_supercat_256.safetensors"
_TOKENIZER = "tokenizers/l2_supercat_tokenizer_config.json"
_DIMENSIONS = 256
_BLOCK_ROWS = 8192
_ASSUMED_VECTORS = 20
"""The mean of a few vectors is those vectors, so in a small store it is shrunk toward nothing."""


class WordLlama:
    share = 0.6

    def __init__(self) -> None:
        package = find_spec("wordllama")
        if package is None or package.origin is None:
            raise InvalidArgument(
                "search.embedder is wordllama, which is not installed.",
                "Install lattice with its `semantic` extra, or run `lattice config search.embedder hashed`.",
            )
        import numpy
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        folder = Path(package.origin).parent
        self._numpy: Any = numpy
        self._table: Any = load_file(folder / _WEIGHTS)["embedding.weight"]
        self._tokenizer: Any = Tokenizer.from_file(str(folder / _TOKENIZER))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def _sum(self, text: str) -> Any:
        """Returns the sum of the vectors of a text's tokens."""
        tokens = self._tokenizer.encode(text, add_special_tokens=False).ids
        return self._table[tokens].sum(axis=0, dtype="float32")

    def _quantise(self, vector: Any) -> Any:
        """Scales a vector to whole numbers of one byte each."""
        return (vector * (127 / (abs(vector).max() or 1))).round().astype("int8")

    def embed(self, text: str) -> bytes:
        return bytes(self._quantise(self._sum(text)))

    def nearest(
        self,
        vectors: Vectors,
        words: Mapping[str, float],
        count: int,
        keys: Collection[int] | None,
    ) -> list[PassageHit]:
        matrix = vectors.matrix()
        if not matrix.keys or not words:
            return []
        query = sum(self._sum(word) * rarity for word, rarity in words.items())
        cosines = self._cosines(self._numpy.frombuffer(matrix.data, "int8").reshape(-1, _DIMENSIONS), query)
        typical = float(cosines.mean(dtype="float64"))
        best: dict[int, PassageHit] = {}
        for row in self._numpy.argsort(-cosines, kind="stable").tolist():
            key, start = matrix.keys[row], matrix.starts[row]
            if len(best) >= count or cosines[row] < typical:
                break
            if keys is None or key in keys:
                best.setdefault(key, PassageHit(key, start, round(float(cosines[row]) - typical, 4)))
        return list(best.values())

    def _cosines(self, vectors: Any, query: Any) -> Any:
        """Returns each vector's cosine with the query, less the mean vector, which tells no texts apart."""
        numpy = self._numpy
        total = sum(block.sum(axis=0) for block in self._unit_blocks(vectors))
        mean = total / (len(vectors) + _ASSUMED_VECTORS)
        query = self._unit(query)
        return numpy.concatenate([self._unit(block - mean) @ query for block in self._unit_blocks(vectors)])

    def _unit_blocks(self, vectors: Any) -> Iterator[Any]:
        """Yields the vectors at length 1, a block at a time, since floats take four times the memory."""
        for start in range(0, len(vectors), _BLOCK_ROWS):
            yield self._unit(vectors[start : start + _BLOCK_ROWS].astype("float32"))

    def _unit(self, vectors: Any) -> Any:
        lengths = self._numpy.sqrt(self._numpy.einsum("...i,...i->...", vectors, vectors))
        return vectors / self._numpy.maximum(lengths, 1e-6)[..., None]
