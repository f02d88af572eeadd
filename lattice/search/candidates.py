"""What passes between the stages of a search: candidates, and their ranking."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace
from tantivy import Query

from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters, Occurrence
from lattice.cache.parsed import TimeRange
from lattice.cache.textindex import PassageHit, TextIndex
from lattice.search.matches import QueryTerm
from lattice.search.results import TreeStep
from lattice.search.vocabulary import Term

_MOST_KEYS = 20_000
"""A filter that lets fewer texts pass goes into the index's query; a wider one is applied to its hits."""

_ADMITTED_AT_ONCE = 16
"""A caller that reads each text may stop long before the matches run out."""

_REPEAT_FACTOR = 0.95
_REPEATS_COUNTED = 2

Matcher = Callable[[int, Collection[int] | None], list[PassageHit]]
"""A channel: given a count and perhaps the keys to choose among, it returns its best matches."""


class Candidate(Struct, frozen=True, gc=False):
    """A text, the occurrence to cite, and the offset of the passage to show."""

    occurrence: Occurrence
    start: int
    score: float
    superseded_by: Occurrence | None = None

    @property
    def key(self) -> int:
        return self.occurrence.key


class Channel(Struct, frozen=True):
    """One way of finding texts, with what it found."""

    name: str
    weight: float
    candidates: list[Candidate]


class Ranking(Struct, frozen=True):
    """The candidates, best first, with scores up to 1. The fields from `channels` on are for a trace."""

    candidates: list[Candidate]
    spellings: dict[str, QueryTerm]
    """What to look for in a passage, in lower case, and the term that each spelling counts as."""
    confidence: float
    related: dict[str, Term] = {}
    """The stems that may stand for a term in a message."""
    channels: list[Channel] = []
    steps: list[TreeStep] = []
    episodes: list[str] = []


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Orders candidates by score, and keeps the best of each text. A tie keeps the order of the keys."""
    best: dict[int, Candidate] = {}
    for found in sorted(candidates, key=lambda found: (-found.score, found.occurrence.key)):
        best.setdefault(found.occurrence.key, found)
    return list(best.values())


def varied(ranked: list[Candidate]) -> list[Candidate]:
    """Lowers the score of each conversation's further texts, so that others get a place, and sorts again."""
    seen: Counter[str | None] = Counter()
    lowered = []
    for found in ranked:
        conversation = found.occurrence.conversation
        factor = _REPEAT_FACTOR ** min(seen[conversation], _REPEATS_COUNTED)
        lowered.append(Candidate(found.occurrence, found.start, found.score * factor))
        seen[conversation] += conversation is not None
    return best_first(lowered)


def within_dates(filters: Filters, dates: TimeRange) -> Filters:
    """Returns the filters, narrowed to a period."""
    start, end = dates
    return replace(filters, since=max(start, filters.since or 0), until=min(end, filters.until or end))


class CandidateFilter:
    """Applies the filters to a channel's matches, and picks each text's occurrence."""

    def __init__(self, cache: Cache, filters: Filters, prefer: TimeRange | None = None) -> None:
        self._catalog = cache.catalog
        self.filters = filters
        self._prefer = prefer
        self.keys: set[int] | None = None
        """The only texts that can pass, or None if those are all or too many to list."""
        in_project = cache.catalog.is_confined
        if filters != Filters() or in_project or cache.is_fork:
            self.keys = cache.catalog.occurrences.keys_passing(filters, _MOST_KEYS, in_project=in_project)
        self._known: dict[int, Occurrence | None] = {}

    def take(self, match_best: Matcher, count: int) -> list[Candidate]:
        """Returns a channel's best `count` candidates that pass."""
        return list(islice(self.stream(match_best, count, at_once=count), count))

    def stream(
        self, match_best: Matcher, count: int, at_once: int = _ADMITTED_AT_ONCE
    ) -> Iterator[Candidate]:
        """Yields the candidates that pass, best first, asking the channel for more as they run out."""
        done = 0
        while self.keys is None or self.keys:
            matches = match_best(count, self.keys)
            for first in range(done, len(matches), at_once):
                yield from self.admit(matches[first : first + at_once])
            if len(matches) < count:
                return
            done, count = count, count * 4

    def admit(self, matches: list[PassageHit]) -> list[Candidate]:
        """Returns the matches that pass, as candidates."""
        unknown = [match.key for match in matches if match.key not in self._known]
        passing = self._catalog.occurrences.to_cite(unknown, self.filters, self._prefer)
        self._known |= dict.fromkeys(unknown) | passing
        return [Candidate(found, m.start, m.score) for m in matches if (found := self._known[m.key])]


def matcher(index: TextIndex, query: Query) -> Matcher:
    return lambda count, keys: index.best(index.within(query, keys), count)


def take_from_each(filters: Sequence[CandidateFilter], match_best: Matcher, count: int) -> list[Candidate]:
    """Returns a channel's best `count` candidates under each filter, and each text once."""
    return list({found.key: found for each in filters for found in each.take(match_best, count)}.values())
