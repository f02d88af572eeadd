"""What passes between the stages of a search."""

from collections.abc import Callable, Collection, Iterator
from itertools import islice

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters, Occurrence
from lattice.cache.parsed import TimeRange
from lattice.cache.textindex import PassageHit

_MOST_KEYS = 20_000
"""A filter that lets fewer texts pass goes into the index's query; a wider one is applied to its hits."""

_ADMITTED_AT_ONCE = 16
"""A caller that reads each text may stop long before the matches run out."""

Retrieve = Callable[[int, Collection[int] | None], list[PassageHit]]


class Candidate(Struct, frozen=True, gc=False):
    """A text, the occurrence to cite, and the offset of the passage to show."""

    occurrence: Occurrence
    start: int
    score: float
    superseded_by: Occurrence | None = None


class CandidateFilter:
    """Applies the filters to a channel's matches, and picks each text's occurrence."""

    def __init__(self, cache: Cache, filters: Filters, prefer: TimeRange | None = None) -> None:
        self._catalog = cache.catalog
        self._filters = filters
        self._prefer = prefer
        is_open = filters == Filters() and not cache.is_fork and not cache.catalog.is_confined
        self.keys = (
            None
            if is_open
            else cache.catalog.occurrences.keys_passing(
                filters, _MOST_KEYS, in_project=cache.catalog.is_confined
            )
        )
        self._known: dict[int, Occurrence | None] = {}

    def take(self, retrieve: Retrieve, count: int) -> list[Candidate]:
        return list(islice(self.stream(retrieve, count, at_once=count), count))

    def stream(self, retrieve: Retrieve, count: int, at_once: int = _ADMITTED_AT_ONCE) -> Iterator[Candidate]:
        """Best first, asking the channel for more each time the caller has used up what it gave."""
        done = 0
        while self.keys is None or self.keys:
            matches = retrieve(count, self.keys)
            for first in range(done, len(matches), at_once):
                yield from self.admit(matches[first : first + at_once])
            if len(matches) < count:
                return
            done, count = count, count * 4

    def admit(self, matches: list[PassageHit]) -> list[Candidate]:
        unknown = [match.key for match in matches if match.key not in self._known]
        passing = self._catalog.occurrences.to_cite(unknown, self._filters, self._prefer)
        self._known |= dict.fromkeys(unknown) | passing
        return [Candidate(found, m.start, m.score) for m in matches if (found := self._known[m.key])]
