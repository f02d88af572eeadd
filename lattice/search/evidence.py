"""Turns ranked candidates into cited excerpts that fit the budget."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.catalog import Catalog
from lattice.cache.tables.events import Events
from lattice.cache.tables.observations import Observations
from lattice.citations import NextAction
from lattice.search.candidates import Candidate
from lattice.search.excerpts import Hit, QueryTerm, find_hits, window
from lattice.search.results import Bundle, Evidence
from lattice.search.texts import Texts
from lattice.system import clock
from lattice.text.passages import character_start, passage_at, readable
from lattice.text.tokens import BYTES_PER_TOKEN, estimate_tokens

LONGEST_EXCERPT, SHORTEST_EXCERPT = 1200, 150
"""In bytes."""

_PLACES_LISTED, _OBSERVATIONS_LISTED = 20, 5
_CONTEXT_BYTES = 1024


class Snippet(Struct, frozen=True):
    """A result with its whole passage, from which an excerpt of any length can be cut."""

    evidence: Evidence
    passage: str
    hits: list[Hit]

    def cut(self, max_bytes: int) -> Evidence:
        start, end = window(self.passage, self.hits, max_bytes)
        evidence = self.evidence
        late, truncated = evidence.starts_late or start > 0, evidence.truncated or end < len(self.passage)
        action = evidence.next_action if late or truncated or evidence.kind == "artifact" else None
        return replace(
            evidence, text=self.passage[start:end], starts_late=late, truncated=truncated, next_action=action
        )


def exhibit(catalog: Catalog, texts: Texts, candidate: Candidate, sought: Mapping[str, QueryTerm]) -> Snippet:
    found, loaded = candidate.occurrence, texts.load(candidate.occurrence)
    raw = passage_at(loaded.text, candidate.start)
    passage = readable(raw)
    repeats, observations = (
        catalog.table(Events).repeats(found.key),
        catalog.table(Observations).of_text(found.key),
    )
    # A window of `show` is twice as long as a passage, so from here it holds all of this one.
    offset = loaded.offset + character_start(loaded.text, max(0, candidate.start - _CONTEXT_BYTES))
    evidence = Evidence(
        id=loaded.id,
        conversation=found.conversation,
        agent=found.agent,
        role=found.role,
        kind=found.kind,
        time=clock.iso_or_none(found.time),
        text="",
        score=round(candidate.score, 4),
        superseded_by=texts.load(candidate.superseded_by).id if candidate.superseded_by else None,
        source=loaded.citation(),
        occurrences=max(len(repeats), len(observations)),
        tool=found.tool,
        name=found.name,
        starts_late=candidate.start > 0,
        truncated=candidate.start + len(raw) < len(loaded.text),
        places=[texts.place(event) for event in repeats[:_PLACES_LISTED]] if len(repeats) > 1 else [],
        observations=observations[:_OBSERVATIONS_LISTED],
        next_action=NextAction("memory_get", {"id": loaded.id, "offset": offset}),
    )
    return Snippet(evidence, passage, find_hits(passage, sought))


def affordable(count: int, budget: int) -> int:
    """How many of `count` results are worth reading from the store."""
    return min(count, max(1, budget * BYTES_PER_TOKEN // 30)) if budget else count


def within_budget(exhibits: list[Snippet], budget: int) -> list[Evidence]:
    """Gives each excerpt room in proportion to its score, and drops the last rather than starve the first."""
    if not budget or not exhibits:
        return [exhibit.cut(LONGEST_EXCERPT) for exhibit in exhibits]
    room = budget * BYTES_PER_TOKEN
    wishes = [(len(exhibit.passage.encode()), exhibit.evidence.score) for exhibit in exhibits]

    def lengths(longest: int) -> list[int]:
        return [min(size, max(SHORTEST_EXCERPT, int(longest * score))) for size, score in wishes]

    del wishes[max(1, bisect_right(list(accumulate(lengths(LONGEST_EXCERPT // 2))), room)) :]
    longest = bisect_right(range(LONGEST_EXCERPT + 1), room, key=lambda length: sum(lengths(length))) - 1
    return [
        exhibit.cut(min(length, room)) for exhibit, length in zip(exhibits, lengths(longest), strict=False)
    ]


def fill(bundle: Bundle, exhibits: list[Snippet], budget: int, max_bytes: int | None) -> Bundle:
    """The bundle with as much evidence as the budget and the reply's size allow."""
    filled = _with_results(bundle, exhibits, within_budget(exhibits, budget))
    if max_bytes is None or _size(filled) <= max_bytes:
        return filled
    brief = [replace(exhibit, evidence=replace(exhibit.evidence, places=[])) for exhibit in exhibits]
    allowed = max((len(result.text.encode()) for result in filled.results), default=0)
    for count in range(min(len(filled.results), max_bytes // SHORTEST_EXCERPT), 0, -1):
        shortest = 2 * SHORTEST_EXCERPT if count > 1 else 1
        for longest in _shrinking(allowed, shortest):
            attempt = _with_results(bundle, exhibits, [exhibit.cut(longest) for exhibit in brief[:count]])
            if _size(attempt) <= max_bytes:
                return attempt
    if bundle.trace is not None:
        return fill(replace(bundle, trace=None), exhibits, budget, max_bytes)
    return _bare(replace(bundle, omitted=bundle.omitted + len(exhibits)), max_bytes)


def _shrinking(longest: int, shortest: int) -> Iterator[int]:
    yield longest
    while (longest := longest * 2 // 3) >= shortest:
        yield longest


def _with_results(bundle: Bundle, exhibits: list[Snippet], results: list[Evidence]) -> Bundle:
    spelled = (
        e.passage[hit.start : hit.end]
        for e, result in zip(exhibits, results, strict=False)
        for hit in e.hits
        if e.passage[hit.start : hit.end] in result.text
    )
    return replace(
        bundle,
        results=results,
        tokens=estimate_tokens(sum(len(result.text.encode()) for result in results)),
        terms=sorted(set(spelled)),
        omitted=bundle.omitted + len(exhibits) - len(results),
    )


def _bare(bundle: Bundle, max_bytes: int) -> Bundle:
    """With no room for any result, the warnings and the end of the query go too."""
    if _size(bundle) > max_bytes:
        bundle = replace(bundle, warnings=[])
    while _size(bundle) > max_bytes:
        bundle = replace(bundle, query=bundle.query[: len(bundle.query) // 2])
    return bundle


def _size(bundle: Bundle) -> int:
    return len(msgspec.json.encode(bundle)) + 1  # The command ends it with a newline.
