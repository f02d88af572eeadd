"""Stage 5: turns the chosen candidates into cited excerpts that fit the budget."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from itertools import accumulate

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.cache.tables.events import Events
from lattice.cache.tables.observations import Observations
from lattice.citations import NextAction
from lattice.search.candidates import Candidate
from lattice.search.matches import Hit, QueryTerm, find_hits, window
from lattice.search.results import Bundle, Evidence
from lattice.search.texts import Texts
from lattice.system import clock
from lattice.text.passages import character_start, passage_at, readable
from lattice.text.tokens import BYTES_PER_TOKEN, estimate_tokens

# In bytes.
LONGEST_EXCERPT = 1200
SHORTEST_EXCERPT = 150
_SHORTEST_LIKELY_TEXT = 30
"""Bounds how many results could fit a budget, so that no more are read from the store."""

_PLACES_LISTED = 20
_OBSERVATIONS_LISTED = 5
_CONTEXT_BYTES = 1024


class Snippet(Struct, frozen=True):
    """A result with its whole passage, from which an excerpt of any length can be cut."""

    evidence: Evidence
    passage: str
    hits: list[Hit]

    def cut(self, max_bytes: int) -> Evidence:
        """Returns the result with the best `max_bytes` of the passage as its text."""
        start, end = window(self.passage, self.hits, max_bytes)
        evidence = self.evidence
        late = evidence.starts_late or start > 0
        truncated = evidence.truncated or end < len(self.passage)
        action = evidence.next_action if late or truncated or evidence.kind == "artifact" else None
        return replace(
            evidence, text=self.passage[start:end], starts_late=late, truncated=truncated, next_action=action
        )


class Excerpt(Struct, frozen=True):
    """A result as it is to be shown, with the snippet from which a shorter one can be cut."""

    snippet: Snippet
    evidence: Evidence


def excerpt(
    cache: Cache, texts: Texts, chosen: list[Candidate], spellings: Mapping[str, QueryTerm], budget: int
) -> list[Excerpt]:
    """Returns excerpts of as many of the first candidates as fit `budget` tokens. 0 is no limit."""
    if budget:
        chosen = chosen[: max(1, budget * BYTES_PER_TOKEN // _SHORTEST_LIKELY_TEXT)]
    snippets = [_snippet(cache, texts, candidate, spellings) for candidate in chosen]
    lengths = _lengths(snippets, budget)
    return [Excerpt(snippet, snippet.cut(length)) for snippet, length in zip(snippets, lengths, strict=False)]


def _snippet(cache: Cache, texts: Texts, candidate: Candidate, spellings: Mapping[str, QueryTerm]) -> Snippet:
    found, loaded = candidate.occurrence, texts.load(candidate.occurrence)
    raw = passage_at(loaded.text, candidate.start)
    passage = readable(raw)
    repeats = cache.table(Events).repeats(found.key)
    observations = cache.table(Observations).of_text(found.key)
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
    return Snippet(evidence, passage, find_hits(passage, spellings))


def _lengths(snippets: list[Snippet], budget: int) -> list[int]:
    """Returns the bytes for each excerpt, in proportion to its score. The last may get no entry."""
    if not budget or not snippets:
        return [LONGEST_EXCERPT] * len(snippets)
    room = budget * BYTES_PER_TOKEN
    sizes = [len(snippet.passage.encode()) for snippet in snippets]

    def lengths(longest: int) -> list[int]:
        wanted = [max(SHORTEST_EXCERPT, int(longest * snippet.evidence.score)) for snippet in snippets]
        return list(map(min, sizes, wanted))

    # Keep as many as fit when the best has half the usual length; then lengthen those until the room is full.
    count = max(1, bisect_right(list(accumulate(lengths(LONGEST_EXCERPT // 2))), room))
    longest = bisect_right(range(LONGEST_EXCERPT + 1), room, key=lambda best: sum(lengths(best)[:count])) - 1
    return [min(length, room) for length in lengths(longest)[:count]]


def within_size(bundle: Bundle, excerpts: list[Excerpt], max_bytes: int | None) -> Bundle:
    """Returns the bundle with its results, shortened or left out until its JSON fits `max_bytes`.

    The bundle comes with no results, and with all that were chosen counted as `omitted`.
    """
    filled = _with_results(bundle, excerpts)
    if max_bytes is None or _size(filled) <= max_bytes:
        return filled
    snippets = [shown.snippet for shown in excerpts]
    brief = [replace(snippet, evidence=replace(snippet.evidence, places=[])) for snippet in snippets]
    allowed = max((len(result.text.encode()) for result in filled.results), default=0)
    for count in range(min(len(excerpts), max_bytes // SHORTEST_EXCERPT), 0, -1):
        shortest = 2 * SHORTEST_EXCERPT if count > 1 else 1
        for longest in _shrinking(allowed, shortest):
            attempt = _with_results(
                bundle, [Excerpt(snippet, snippet.cut(longest)) for snippet in brief[:count]]
            )
            if _size(attempt) <= max_bytes:
                return attempt
    if bundle.trace is not None:
        return within_size(replace(bundle, trace=None), excerpts, max_bytes)
    return _bare(bundle, max_bytes)


def _shrinking(longest: int, shortest: int) -> Iterator[int]:
    yield longest
    while (longest := longest * 2 // 3) >= shortest:
        yield longest


def _with_results(bundle: Bundle, excerpts: list[Excerpt]) -> Bundle:
    results = [shown.evidence for shown in excerpts]
    terms: set[str] = set()
    for shown in excerpts:
        words = (shown.snippet.passage[hit.start : hit.end] for hit in shown.snippet.hits)
        terms.update(word for word in words if word in shown.evidence.text)
    return replace(
        bundle,
        results=results,
        tokens=estimate_tokens(sum(len(result.text.encode()) for result in results)),
        terms=sorted(terms),
        omitted=bundle.omitted - len(results),
    )


def _bare(bundle: Bundle, max_bytes: int) -> Bundle:
    """Shrinks a bundle that has no room for any result, by its warnings and then the end of its query."""
    if _size(bundle) > max_bytes:
        bundle = replace(bundle, warnings=[])
    while _size(bundle) > max_bytes:
        bundle = replace(bundle, query=bundle.query[: len(bundle.query) // 2])
    return bundle


def _size(bundle: Bundle) -> int:
    return len(msgspec.json.encode(bundle)) + 1  # The command ends it with a newline.
