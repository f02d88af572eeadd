"""Turns the chosen candidates into cited excerpts that fit the budget."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from msgspec import Struct
from msgspec.structs import replace

from lattice.cache.build import Cache
from lattice.cache.tables.conversations import Conversations
from lattice.cache.tables.events import Events
from lattice.cache.tables.ids import message_number
from lattice.cache.tables.observations import Observations
from lattice.cache.terms import LONGEST_WORD, stems
from lattice.citations import NextAction
from lattice.search.candidates import Candidate, Ranking
from lattice.search.matches import Hit, QueryTerm, find_hits, window
from lattice.search.results import Evidence
from lattice.search.texts import Texts
from lattice.system import clock
from lattice.text.passages import PASSAGE_BYTES, character_start, passage_at, readable
from lattice.text.tokens import BYTES_PER_TOKEN
from lattice.text.words import LETTERS

# In bytes.
LONGEST_EXCERPT = 1200
SHORTEST_EXCERPT = 150
_SHORTEST_LIKELY_TEXT = 30
"""Bounds how many results could fit a budget, so that no more are read from the store."""

_RELATED_WEIGHT = 0.3
"""In choosing the part to show, a related word counts this much of the term."""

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
            evidence,
            text=self.passage[start:end],
            matches=_spans(self.hits, start, end),
            starts_late=late,
            truncated=truncated,
            next_action=action,
        )


def _spans(hits: list[Hit], start: int, end: int) -> list[tuple[int, int]]:
    """Returns the hits as ranges of the text from `start` to `end`, with those that touch joined."""
    spans: list[tuple[int, int]] = []
    for hit in hits:
        first, last = max(hit.start, start) - start, min(hit.end, end) - start
        if spans and first <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(last, spans[-1][1])
        elif first < last:
            spans.append((first, last))
    return spans


class Excerpt(Struct, frozen=True):
    """A result as it is to be shown, with the snippet from which a shorter one can be cut."""

    snippet: Snippet
    evidence: Evidence

    def words(self) -> Iterator[str]:
        """Yields the words that matched, as the excerpt spells them."""
        words = (self.snippet.passage[hit.start : hit.end] for hit in self.snippet.hits)
        return (word for word in words if word in self.evidence.text)


def excerpt(
    cache: Cache, texts: Texts, chosen: list[Candidate], ranking: Ranking, budget: int
) -> list[Excerpt]:
    """Returns excerpts of as many of the first candidates as fit `budget` tokens. 0 is no limit."""
    if budget:
        chosen = chosen[: max(1, budget * BYTES_PER_TOKEN // _SHORTEST_LIKELY_TEXT)]
    titles = cache.table(Conversations).titles({c.occurrence.conversation or "" for c in chosen})
    snippets = [
        _snippet(cache, texts, c, ranking, titles.get(c.occurrence.conversation or "")) for c in chosen
    ]
    lengths = _lengths(snippets, budget)
    return [Excerpt(snippet, snippet.cut(length)) for snippet, length in zip(snippets, lengths, strict=False)]


def _snippet(
    cache: Cache, texts: Texts, candidate: Candidate, ranking: Ranking, title: str | None
) -> Snippet:
    found, loaded = candidate.occurrence, texts.load(candidate.occurrence)
    start = candidate.start if len(loaded.text) > PASSAGE_BYTES else 0
    raw = passage_at(loaded.text, start)
    passage = readable(raw)
    repeats = cache.table(Events).repeats(found.key)
    observations = cache.table(Observations).of_text(found.key)
    # A window of `show` is twice as long as a passage, so from here it holds all of this one.
    offset = loaded.offset + character_start(loaded.text, max(0, start - _CONTEXT_BYTES))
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
        title=title,
        turn=None if found.prompt is None else message_number(found.prompt),
        abandoned=bool(found.abandoned),
        tool=found.tool,
        name=found.name,
        starts_late=start > 0,
        truncated=start + len(raw) < len(loaded.text),
        places=[texts.place(event) for event in repeats[:_PLACES_LISTED]] if len(repeats) > 1 else [],
        observations=observations[:_OBSERVATIONS_LISTED],
        next_action=NextAction("memory_get", {"id": loaded.id, "offset": offset}),
    )
    related = _related_spellings(passage, ranking) if found.is_prose else {}
    return Snippet(evidence, passage, find_hits(passage, related | ranking.spellings))


def _related_spellings(passage: str, ranking: Ranking) -> dict[str, QueryTerm]:
    """Returns the words of a message that were matched as related to a term."""
    # A stem's last letter may have changed.
    lower = passage.lower()
    words = sorted({word for stem in ranking.related for word in _words_beginning(lower, stem[:-1])})
    if not any(words):
        return {}
    terms = zip(words, map(ranking.related.get, stems(words)), strict=True)
    return {word: QueryTerm(term.word, _RELATED_WEIGHT * term.rarity) for word, term in terms if term}


def _words_beginning(text: str, prefix: str) -> Iterator[str]:
    """Yields the runs of the letters a to z that begin with `prefix`."""
    at = text.find(prefix)
    while at >= 0:
        if not "a" <= text[at - 1 : at] <= "z":
            rest = text[at : at + LONGEST_WORD]
            yield rest[: len(rest) - len(rest.lstrip(LETTERS))]
        at = text.find(prefix, at + 1)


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
