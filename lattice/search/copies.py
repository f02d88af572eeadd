"""An output that the hook archived, and that the log holds too, is one result.

Where the two are equal they share a key already. Here the log's copy differs: it has line numbers,
say, or a note from the host.
"""

from msgspec.structs import replace

from lattice.cache.catalog import Catalog
from lattice.search.candidates import Candidate
from lattice.search.texts import Texts
from lattice.text.passages import passage_at, readable

_COMPARED_CHARACTERS = 200
"""Of each line, since hosts cut long lines short."""


def without_copies(catalog: Catalog, texts: Texts, ranked: list[Candidate]) -> list[Candidate]:
    """The log's copy stays, since it has a file and a line to cite. It takes the better of the two ranks."""
    outputs = {c.occurrence.key: c for c in ranked if c.occurrence.kind == "tool_result"}
    kept: dict[int, Candidate] = {}
    for candidate in ranked:
        if outputs and candidate.occurrence.kind == "artifact":
            keys = catalog.occurrences.in_same_session(candidate.occurrence.key, outputs)
            copies = (c for key, c in outputs.items() if key in keys and _repeats(texts, c, candidate))
            candidate = replace(next(copies, candidate), score=candidate.score)
        kept.setdefault(candidate.occurrence.key, candidate)
    return list(kept.values())


def _repeats(texts: Texts, output: Candidate, artifact: Candidate) -> bool:
    """Whether the output has every line of the artifact's matching passage, in order."""
    passage = readable(passage_at(texts.load(artifact.occurrence).text, artifact.start))
    text, position = readable(texts.load(output.occurrence).text), 0
    for line in passage.splitlines():
        wanted = line.strip()[:_COMPARED_CHARACTERS]
        position = text.find(wanted, position)
        if position < 0:
            return False
        position += len(wanted)
    return True
