"""Three common ways to remember a long history within a token budget, without a language model.

Each gets what would help it: long output is cut into passages, corrected facts are left out, and
dates, roles and separators cost no tokens.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from lattice.evaluation.transcripts import ScriptedConversation
from lattice.text.tokens import BYTES_PER_TOKEN
from lattice.text.words import STOP_WORDS

_PASSAGE_LINES = 4
_GRAM = 4


class Passage(NamedTuple):
    conversation: str
    time: datetime
    role: str
    text: str


def current_passages(conversations: Iterable[ScriptedConversation]) -> list[Passage]:
    """The history, oldest first, without the statements that a later one corrects."""
    turns = [(time, c.name, turn) for c in conversations for time, turn in c.timeline()]
    turns.sort(key=lambda entry: entry[0])
    newest = {turn.fact: time for time, _, turn in turns}
    return [
        Passage(name, time, turn.role, text)
        for time, name, turn in turns
        if turn.fact is None or newest[turn.fact] == time
        for text in _cut(turn.text)
    ]


class RecentWindow:
    """The end of the history, whatever the question."""

    def __init__(self, passages: Sequence[Passage], budget: int) -> None:
        self._window = _fill((passage.text for passage in reversed(passages)), budget)[::-1]

    def recall(self, question: str) -> list[str]:
        return self._window


class RollingSummary:
    """An extractive summary, rewritten after each conversation, that keeps the most novel messages."""

    def __init__(self, passages: Sequence[Passage], budget: int) -> None:
        self._seen: Counter[str] = Counter()
        self._summary: list[str] = []
        for _, conversation in groupby(passages, key=lambda passage: passage.conversation):
            said = [passage.text for passage in conversation if passage.role != "tool"]
            self._seen.update(word for text in said for word in set(_words(text)))
            candidates = dict.fromkeys(said + self._summary)
            self._summary = _fill(sorted(candidates, key=self._novelty, reverse=True), budget)

    def recall(self, question: str) -> list[str]:
        return self._summary

    def _novelty(self, text: str) -> float:
        return sum(1 / self._seen[word] for word in _words(text)) / len(text)


class FlatVectors:
    """The passages nearest to the question, by the cosine of tf-idf vectors of words and their 4-grams."""

    def __init__(self, passages: Sequence[Passage], budget: int) -> None:
        # Newest first, to win ties, and with the date spelled out, so that a question can match it.
        dated = [(p.text, _features(f"{p.time.day} {p.time:%B} {p.text}")) for p in reversed(passages)]
        frequency = Counter(feature for _, features in dated for feature in features)
        self._idf = {feature: math.log(1 + len(dated) / count) for feature, count in frequency.items()}
        self._vectors = [(text, self._unit_vector(features)) for text, features in dated]
        self._budget = budget

    def recall(self, question: str) -> list[str]:
        query = self._unit_vector(_features(question))
        nearest = sorted(self._vectors, key=lambda entry: _dot(query, entry[1]), reverse=True)
        return _fill(dict.fromkeys(text for text, _ in nearest), self._budget)

    def _unit_vector(self, features: Counter[str]) -> dict[str, float]:
        weights = {f: (1 + math.log(n)) * self._idf[f] for f, n in features.items() if f in self._idf}
        length = math.hypot(*weights.values())
        return {feature: weight / length for feature, weight in weights.items()}


def _cut(text: str) -> Iterator[str]:
    """Splits a text into passages of a few lines."""
    lines = text.splitlines()
    return ("\n".join(lines[at : at + _PASSAGE_LINES]) for at in range(0, len(lines), _PASSAGE_LINES))


def _fill(texts: Iterable[str], budget: int) -> list[str]:
    """Returns as many of the first texts as fit in `budget` tokens."""
    kept, room = [], budget * BYTES_PER_TOKEN
    for text in texts:
        room -= len(text.encode())
        if room < 0:
            break
        kept.append(text)
    return kept


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+(?:-\w+)*", text.lower()) if word not in STOP_WORDS]


def _features(text: str) -> Counter[str]:
    """Counts a text's words and their character 4-grams."""
    return Counter(feature for word in _words(text) for feature in (word, *_grams(f"<{word}>")))


def _grams(word: str) -> Iterator[str]:
    return (word[at : at + _GRAM] for at in range(len(word) - _GRAM + 1))


def _dot(query: dict[str, float], vector: dict[str, float]) -> float:
    return sum(weight * vector.get(feature, 0) for feature, weight in query.items())
