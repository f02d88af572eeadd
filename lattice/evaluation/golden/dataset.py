"""Reads the golden conversations and questions that ship with lattice."""

import tomllib
from datetime import datetime
from importlib.resources import files

import msgspec
from msgspec import Struct

from lattice.evaluation.transcripts import ScriptedConversation


class Question(Struct, frozen=True, forbid_unknown_fields=True):
    """`evidence` and `stale` are quotations from the conversations."""

    text: str
    evidence: list[str] = []
    stale: list[str] = []


class Dataset(Struct, frozen=True, forbid_unknown_fields=True):
    today: datetime
    topics: dict[str, list[Question]]
    conversations: list[ScriptedConversation]

    @property
    def questions(self) -> list[tuple[str, Question]]:
        return [(topic, question) for topic, questions in self.topics.items() for question in questions]


def load_dataset() -> Dataset:
    folder = files(__package__)
    scripts = sorted((folder / "conversations").iterdir(), key=lambda script: script.name)
    conversations = [
        conversation
        for script in scripts
        if script.name.endswith(".toml")
        for conversation in tomllib.loads(script.read_text("utf-8"))["conversations"]
    ]
    labels = tomllib.loads((folder / "questions.toml").read_text("utf-8"))
    return msgspec.convert(labels | {"conversations": conversations}, Dataset)
