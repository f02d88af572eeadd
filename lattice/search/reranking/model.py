"""Gets the reranker's model: once from its hub, and from then on from its folder."""

import hashlib
import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from lattice.errors import InvalidArgument, LatticeError
from lattice.system.files import expanded

if TYPE_CHECKING:
    from lattice.search.reranking.cross_encoder import CrossEncoder

NAME = "cross-encoder/ms-marco-MiniLM-L6-v2"
"""Its licence is Apache 2.0."""
REVISION = "233902d25c440f23af6f7d6e94d2946bac0bee0a"
SHA256 = {
    "config.json": "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
    "tokenizer.json": "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
    "model.safetensors": "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
}


@cache
def load_reranker(folder: str) -> "CrossEncoder":
    """Returns the model in a folder. It never downloads."""
    _require_extra()
    from lattice.search.reranking.cross_encoder import CrossEncoder

    try:
        model = CrossEncoder(expanded(folder))
        model.logits("question", ["passage"])  # Another kind of model has other weights.
    except Exception as error:  # The tokenizer raises nothing narrower.
        raise InvalidArgument(
            f"search.reranker is {folder}, which holds no BERT cross-encoder ({error}).",
            "Run `lattice fetch-model`, or `lattice config --unset search.reranker`.",
        ) from error
    return model


def fetch_model(folder: str | os.PathLike[str] | None) -> Path:
    """Downloads whatever the folder lacks of the model, and returns the folder. It replaces no file."""
    _require_extra()
    target = expanded(folder or f"~/.cache/lattice/{NAME}").resolve()
    target.mkdir(parents=True, exist_ok=True)
    for path in (target / name for name in SHA256):
        if path.exists() and not _is_genuine(path):
            raise InvalidArgument(f"{path} is not that of {NAME}.", "Delete it, or name another folder.")
    for name in SHA256:
        if not (target / name).exists():
            _download(target / name)
    return target


def _download(path: Path) -> None:
    from huggingface_hub import hf_hub_download

    with TemporaryDirectory(dir=path.parent) as scratch:
        try:
            fetched = Path(hf_hub_download(NAME, path.name, revision=REVISION, local_dir=scratch))
        except Exception as error:  # Which errors it raises depends on its version's HTTP client.
            raise LatticeError(
                f"{path.name} of {NAME} could not be downloaded: {error}",
                f"Try again, or copy the model's files into {path.parent}.",
            ) from error
        if not _is_genuine(fetched):
            raise LatticeError(f"The hub sent a {path.name} with the wrong SHA-256.", "It was not kept.")
        fetched.replace(path)


def _is_genuine(path: Path) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == SHA256[path.name]


def _require_extra() -> None:
    if not all(map(find_spec, ("huggingface_hub", "numpy", "safetensors", "tokenizers"))):
        raise InvalidArgument(
            "The reranker needs lattice's `semantic` extra, which is not installed.",
            "Install it, or leave search.reranker unset.",
        )
