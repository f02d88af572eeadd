"""Runs a BERT cross-encoder in numpy. Its folder holds only numbers and a vocabulary, and nothing to run."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

Matrix = NDArray[np.float32]

_MOST_TOKENS = 256
"""Of a question and a passage together. Time grows with the tokens read."""


class _Shape(msgspec.Struct, frozen=True):
    """What is needed of the model's `config.json`."""

    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float


class CrossEncoder:
    def __init__(self, folder: Path) -> None:
        self._shape = msgspec.json.decode((folder / "config.json").read_bytes(), type=_Shape)
        self._weights: dict[str, Matrix] = load_file(folder / "model.safetensors")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)

    def logits(self, question: str, passages: Sequence[str]) -> list[float]:
        """Returns the log odds that each passage answers the question."""
        # On a busy machine, numpy's threads spend more time waiting for each other than working.
        with threadpool_limits(1):
            return self._logits(question, passages)

    def _logits(self, question: str, passages: Sequence[str]) -> list[float]:
        pairs = [self._tokenizer.encode(question, passage) for passage in passages]
        # The pairs' tokens are the rows of one matrix, so none is padded.
        spans = [slice(*ends) for ends in pairwise(accumulate((len(pair) for pair in pairs), initial=0))]
        states = np.concatenate([self._embedded(pair.ids, pair.type_ids) for pair in pairs])
        for number in range(self._shape.num_hidden_layers - 1):
            states = self._layer(number, states, spans, states, spans)
        # The verdict is read from each pair's first token, so the last layer leaves out the others.
        firsts = states[[span.start for span in spans]]
        rows = [slice(row, row + 1) for row in range(len(pairs))]
        firsts = self._layer(self._shape.num_hidden_layers - 1, firsts, rows, states, spans)
        pooled = np.tanh(self._linear("bert.pooler.dense", firsts))
        return [float(logit) for (logit,) in self._linear("classifier", pooled)]

    def _embedded(self, tokens: list[int], sides: list[int]) -> Matrix:
        word, side, position = (
            self._weights[f"bert.embeddings.{name}_embeddings.weight"]
            for name in ("word", "token_type", "position")
        )
        return self._normalised("bert.embeddings", word[tokens] + side[sides] + position[: len(tokens)])

    def _layer(
        self, number: int, states: Matrix, spans: list[slice], context: Matrix, context_spans: list[slice]
    ) -> Matrix:
        """Returns the next `states`. Each span of them attends to its own span of `context`."""
        name = f"bert.encoder.layer.{number}"
        queries = self._heads(f"{name}.attention.self.query", states)
        keys = self._heads(f"{name}.attention.self.key", context)
        values = self._heads(f"{name}.attention.self.value", context)
        attended = np.concatenate(
            [
                _attention(queries[:, span], keys[:, seen], values[:, seen])
                for span, seen in zip(spans, context_spans, strict=True)
            ]
        )
        states = self._added(f"{name}.attention.output", states, attended)
        return self._added(
            f"{name}.output", states, _gelu(self._linear(f"{name}.intermediate.dense", states))
        )

    def _heads(self, name: str, states: Matrix) -> Matrix:
        """Projects the states, and returns them by head and then by token."""
        projected = self._linear(name, states)
        return projected.reshape(len(states), self._shape.num_attention_heads, -1).swapaxes(0, 1)

    def _added(self, name: str, states: Matrix, update: Matrix) -> Matrix:
        return self._normalised(name, states + self._linear(f"{name}.dense", update))

    def _linear(self, name: str, states: Matrix) -> Matrix:
        projected = states @ self._weights[f"{name}.weight"].T
        projected += self._weights[f"{name}.bias"]
        return projected

    def _normalised(self, name: str, states: Matrix) -> Matrix:
        centred: Matrix = states - states.mean(axis=1, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + self._shape.layer_norm_eps)
        centred *= self._weights[f"{name}.LayerNorm.weight"]
        centred += self._weights[f"{name}.LayerNorm.bias"]
        return centred


def _attention(queries: Matrix, keys: Matrix, values: Matrix) -> Matrix:
    """Takes its arguments by head, and returns a row for each query with the heads side by side."""
    _, count, width = queries.shape
    shares = queries / math.sqrt(width) @ keys.swapaxes(1, 2)
    shares -= shares.max(axis=2, keepdims=True)
    np.exp(shares, out=shares)
    mixed: Matrix = shares @ values / shares.sum(axis=2, keepdims=True)
    return mixed.swapaxes(0, 1).reshape(count, -1)


def _gelu(states: Matrix) -> Matrix:
    """Applies GELU's tanh form in place, a few rows at a time so that they stay in the processor's cache."""
    for start in range(0, len(states), 32):
        x = states[start : start + 32]
        x *= 0.5 + 0.5 * np.tanh(x * (0.7978846 + 0.0356774 * x * x))
    return states
