"""Puts the corpus's questions to each memory, and counts the answers whose evidence suffices."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from msgspec import Struct

from lattice.api import CHANNELS, Store
from lattice.errors import InvalidArgument
from lattice.evaluation.comparison.baselines import (
    FlatVectors,
    RecentWindow,
    RollingSummary,
    current_passages,
)
from lattice.evaluation.comparison.corpus import Corpus, Question, build_corpus
from lattice.evaluation.sandbox import sandbox
from lattice.text.tokens import estimate_tokens

Recall = Callable[[str], list[str]]
"""A memory: from a question to the texts that a model would be shown."""


class Standing(Struct, frozen=True):
    """`sufficient` and `by_topic` count questions; `tokens` is the mean that an answer took."""

    memory: str
    sufficient: int
    by_topic: dict[str, int]
    tokens: int
    missed: list[str]


class Comparison(Struct, frozen=True):
    budget: int
    questions: int
    history_tokens: int
    standings: list[Standing]


def compare(budget: int) -> Comparison:
    """Measures lattice and each baseline, allowing `budget` tokens for an answer."""
    if budget < 1:
        raise InvalidArgument(f"The budget must be 1 token or more, not {budget}.")
    corpus = build_corpus()
    with sandbox(corpus.conversations, corpus.today) as store:
        memories = _baselines(corpus, budget) | _lattices(store, budget)
        standings = [measure(name, recall, corpus.questions) for name, recall in memories.items()]
    history = [turn.text for conversation in corpus.conversations for turn in conversation.turns]
    return Comparison(budget, len(corpus.questions), _tokens(history), standings)


def measure(memory: str, recall: Recall, questions: Sequence[Question]) -> Standing:
    """Asks one memory every question, and counts the answers that hold the needed quotations."""
    answers = [(question, recall(question.text)) for question in questions]
    missed = [question for question, texts in answers if not _suffices(texts, question)]
    by_topic = Counter(question.topic for question in questions)
    by_topic.subtract(question.topic for question in missed)
    tokens = round(sum(_tokens(texts) for _, texts in answers) / len(answers))
    return Standing(memory, by_topic.total(), dict(by_topic), tokens, [question.text for question in missed])


def _baselines(corpus: Corpus, budget: int) -> dict[str, Recall]:
    passages = current_passages(corpus.conversations)
    return {
        "recent window": RecentWindow(passages, budget).recall,
        "rolling summary": RollingSummary(passages, budget).recall,
        "flat vectors": FlatVectors(passages, budget).recall,
    }


def _lattices(store: Store, budget: int) -> dict[str, Recall]:
    """Returns lattice's search, whole and without each of its channels in turn."""

    def recall(question: str, without: str | None = None) -> list[str]:
        channels = [channel for channel in CHANNELS if channel != without]
        return [result.text for result in store.search(question, budget=budget, channels=channels).results]

    return {"lattice": recall} | {f"lattice without {c}": partial(recall, without=c) for c in CHANNELS}


def _suffices(texts: Sequence[str], question: Question) -> bool:
    return all(any(quote in text for text in texts) for quote in question.needs)


def _tokens(texts: Sequence[str]) -> int:
    return estimate_tokens(sum(len(text.encode()) for text in texts))
