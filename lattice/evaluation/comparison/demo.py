"""One search of the comparison's corpus."""

from pathlib import Path

from msgspec.structs import replace

from lattice.api import Bundle, Evidence
from lattice.evaluation.comparison.corpus import build_corpus
from lattice.evaluation.sandbox import sandbox

RESULTS = 5


def demo(question: str) -> Bundle:
    """Answers `question` from a temporary store of the corpus."""
    corpus = build_corpus()
    with sandbox(corpus.conversations, corpus.today) as store:
        answer = store.search(question, limit=RESULTS)
    return replace(answer, results=[_without_folder(result) for result in answer.results])


def _without_folder(result: Evidence) -> Evidence:
    """Cuts the result's paths to file names, since the temporary folder differs in each run."""
    return replace(
        result,
        source=replace(result.source, path=_file_name(result.source.path)),
        places=[replace(place, path=_file_name(place.path)) for place in result.places],
    )


def _file_name(path: str | None) -> str | None:
    return path and Path(path).name
