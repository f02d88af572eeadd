"""One search of the comparison's corpus."""

from pathlib import Path

from msgspec.structs import replace

from lattice.evaluation.comparison.corpus import build_corpus
from lattice.evaluation.sandbox import sandbox
from lattice.search.results import Bundle, Evidence

RESULTS = 5


def demo(question: str) -> Bundle:
    corpus = build_corpus()
    with sandbox(corpus.conversations, corpus.today) as store:
        answer = store.search(question, limit=RESULTS)
    return replace(answer, results=[_without_folder(result) for result in answer.results])


def _without_folder(result: Evidence) -> Evidence:
    """The temporary folder is gone by now, and its name would make each run's answer differ."""
    return replace(
        result,
        source=replace(result.source, path=_file_name(result.source.path)),
        places=[replace(place, path=_file_name(place.path)) for place in result.places],
    )


def _file_name(path: str | None) -> str | None:
    return path and Path(path).name
