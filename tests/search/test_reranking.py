"""The reranker, with tiny models that the tests build."""

import hashlib
import json
import math
import shutil
from pathlib import Path

import pytest

from lattice import LatticeError
from lattice.search.reranking import model
from tests.support import say

pytest.importorskip("wordllama", reason="needs the semantic extra")

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

WORDS = ["[UNK]", "[CLS]", "[SEP]", "because", "why", "deploy", "stall"]
WIDTH, HEADS, LAYERS = 8, 2, 2
QUESTION = "why did the deploy stall"
TALK = [
    "Go on.",
    "The deploy did stall, and I am looking into the deploy now.",
    "And then?",
    "The deploy did stall because a lock was held.",
]


def weights_of(fill):
    """Every weight of a BERT cross-encoder, each made by `fill(shape)`. A norm scales by that plus 1."""
    sizes = {"word": len(WORDS), "token_type": 2, "position": 512}
    shapes = {f"bert.embeddings.{name}_embeddings": (rows, WIDTH) for name, rows in sizes.items()}
    weights = {f"{name}.weight": fill(shape) for name, shape in shapes.items()}
    shapes = {"bert.embeddings.LayerNorm": (WIDTH,), "bert.pooler.dense": (WIDTH, WIDTH)}
    for layer in (f"bert.encoder.layer.{number}" for number in range(LAYERS)):
        dense = ("self.query", "self.key", "self.value", "output.dense")
        shapes |= {f"{layer}.attention.{name}": (WIDTH, WIDTH) for name in dense}
        shapes |= {f"{layer}.intermediate.dense": (12, WIDTH), f"{layer}.output.dense": (WIDTH, 12)}
        shapes |= {f"{layer}.{name}.LayerNorm": (WIDTH,) for name in ("attention.output", "output")}
    for name, shape in (shapes | {"classifier": (1, WIDTH)}).items():
        weights |= {f"{name}.weight": fill(shape), f"{name}.bias": fill(shape[:1])}
    return {name: w.astype("float32") + name.endswith("LayerNorm.weight") for name, w in weights.items()}


def save(folder, weights):
    folder.mkdir()
    save_file(weights, folder / "model.safetensors")
    shape = {"num_hidden_layers": LAYERS, "num_attention_heads": HEADS, "layer_norm_eps": 1e-12}
    (folder / "config.json").write_text(json.dumps(shape))
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.save(str(folder / "tokenizer.json"))
    return str(folder)


@pytest.fixture
def likes_reasons(home):
    """A model that gives 10 to a passage with "because" in it, and -10 to any other."""
    weights = weights_of(np.zeros)
    for name in weights:
        if name.endswith(("value.weight", "attention.output.dense.weight", "pooler.dense.weight")):
            weights[name] += 9 * np.eye(WIDTH)
    weights["bert.embeddings.word_embeddings.weight"][WORDS.index("because"), 0] = 1
    weights["classifier.weight"][0, 0], weights["classifier.bias"][0] = 20, -10
    return save(home / "model", weights)


def plain_bert(weights, tokens, sides):
    """The textbook forward pass, for one pair."""

    def linear(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": tokens, "token_type": sides, "position": range(len(tokens))}
    x = sum(weights[f"bert.embeddings.{name}_embeddings.weight"][list(at)] for name, at in rows.items())
    x = norm("bert.embeddings", x)
    for layer in (f"bert.encoder.layer.{number}" for number in range(LAYERS)):
        parts = [
            np.hsplit(linear(f"{layer}.attention.self.{n}", x), HEADS) for n in ("query", "key", "value")
        ]
        heads = []
        for query, key, value in zip(*parts, strict=True):
            shares = np.exp(query @ key.T / math.sqrt(WIDTH / HEADS))
            heads.append(shares / shares.sum(1, keepdims=True) @ value)
        x = norm(f"{layer}.attention.output", x + linear(f"{layer}.attention.output.dense", np.hstack(heads)))
        wide = linear(f"{layer}.intermediate.dense", x)
        wide = wide * (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
        x = norm(f"{layer}.output", x + linear(f"{layer}.output.dense", wide))
    return linear("classifier", np.tanh(linear("bert.pooler.dense", x[0])))[0]


def test_pairs_read_together_score_as_the_textbook_model_scores_each(home):
    chance = np.random.default_rng(1)
    weights = weights_of(lambda shape: chance.normal(0, 0.4, shape))
    encoder = model.load_reranker(save(home / "random", weights))
    wanted = [
        plain_bert(weights, [1, 4, 2, 5, 6, 3, 2], [0, 0, 0, 1, 1, 1, 1]),
        plain_bert(weights, [1, 4, 2, 0, 2], [0, 0, 0, 1, 1]),
    ]
    assert abs(wanted[0] - wanted[1]) > 0.02
    assert encoder.logits("why", ["deploy stall because", "other"]) == pytest.approx(wanted, abs=0.001)


def test_the_passage_that_the_model_prefers_comes_first(store, likes_reasons):
    say(store, "s1", *TALK)
    assert store.search(QUESTION).results[0].source.line == 2
    store.configure("search.reranker", likes_reasons)
    answer = store.search(QUESTION, debug=True)
    assert answer.results[0].source.line == 4
    assert "reranker" in [channel.name for channel in answer.trace.channels]


def test_the_models_verdict_moves_the_confidence(store, likes_reasons):
    say(store, "s1", "Go on.", "The deploy did stall.")
    say(store, "s2", "Go on.", "The import did crash because a lock was held.")
    questions = "why did the nightly deploy stall", "why did the nightly import crash"
    before = [store.search(question).confidence for question in questions]
    store.configure("search.reranker", likes_reasons)
    after = [store.search(question).confidence for question in questions]
    assert after[0] < before[0] and after[1] > before[1]


def test_a_name_or_a_pasted_line_is_not_the_models_to_judge(store, likes_reasons):
    line = "fatal: unable to write the lock file for deploy"
    say(store, "s1", line, "Set max_lock_age.", "Go on.", "A deploy is unable to lock at max age because.")
    before = [store.search(query) for query in (line, "max_lock_age")]
    store.configure("search.reranker", likes_reasons)
    assert [store.search(query) for query in (line, "max_lock_age")] == before


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_model_is_named_by_search_and_doctor(store, likes_reasons, name):
    say(store, "s1", *TALK)
    store.configure("search.reranker", likes_reasons)
    (Path(likes_reasons) / name).write_text("{}")
    with pytest.raises(LatticeError, match="holds no BERT cross-encoder"):
        store.search(QUESTION)
    assert "settings" in [check.name for check in store.doctor().checks if not check.ok]


def test_the_folder_cannot_depend_on_where_a_command_is_run(store):
    with pytest.raises(LatticeError, match="full path"):
        store.configure("search.reranker", "models/reranker")


@pytest.fixture
def hub(likes_reasons, monkeypatch):
    """Serves the tiny model as the genuine one, and lists the files that were asked for."""
    asked = []

    def download(name, file, revision, local_dir):
        asked.append(file)
        return shutil.copy(Path(likes_reasons) / file, local_dir)

    hashes = {f.name: hashlib.sha256(f.read_bytes()).hexdigest() for f in Path(likes_reasons).iterdir()}
    monkeypatch.setattr(model, "SHA256", hashes)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    return asked


def test_a_model_is_fetched_once_and_then_used(store, hub, home):
    say(store, "s1", *TALK)
    assert store.fetch_model() == store.fetch_model() == home / ".cache/lattice" / model.NAME
    assert store.search(QUESTION).results[0].source.line == 4
    assert sorted(hub) == ["config.json", "model.safetensors", "tokenizer.json"]


def test_a_file_with_the_wrong_hash_is_not_kept(store, hub, likes_reasons, home):
    (Path(likes_reasons) / "model.safetensors").write_bytes(b"something else")
    with pytest.raises(LatticeError, match="wrong SHA-256"):
        store.fetch_model(home / "fetched")
    assert not list((home / "fetched").rglob("model.safetensors"))
    assert store.setting("search.reranker") is None


def test_a_failed_download_says_what_else_to_do(store, hub, likes_reasons, home):
    (Path(likes_reasons) / "tokenizer.json").unlink()
    with pytest.raises(LatticeError, match=r"could not be downloaded.*copy the model's files"):
        store.fetch_model(home / "fetched")


def test_fetching_replaces_no_file_of_the_users(store, hub, home):
    (home / "config.json").write_text("mine")
    with pytest.raises(LatticeError, match="name another folder"):
        store.fetch_model(home)
    assert ((home / "config.json").read_text(), hub) == ("mine", [])
