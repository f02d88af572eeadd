"""Messages with one `fact_key` form a chain, and the newest of a chain comes first."""

from collections.abc import Iterator

from msgspec.structs import replace

from lattice.cache.catalog import Catalog
from lattice.cache.occurrences import Filters, Occurrence
from lattice.search.candidates import Candidate


def with_corrections(
    catalog: Catalog, ranked: list[Candidate], filters: Filters, *, add: bool
) -> Iterator[Candidate]:
    """Marks superseded messages. A chain's newest comes before its best; with `add`, even unmatched."""
    newest: dict[str, Occurrence | None] = {}
    given: set[int] = set()
    matched = {candidate.occurrence.key: candidate for candidate in ranked}
    for candidate in ranked:
        fact, key = candidate.occurrence.fact, candidate.occurrence.key
        if fact is not None and fact not in newest:
            newest[fact] = catalog.occurrences.newest_of_fact(fact)
        current = newest[fact] if fact is not None else None
        if current and current.key != key:
            is_due = (add or current.key in matched) and current.key not in given
            if is_due and catalog.occurrences.of_events([current.event or 0], filters):
                given.add(current.key)
                start = matched[current.key].start if current.key in matched else 0
                yield Candidate(current, start, candidate.score)
            candidate = replace(candidate, superseded_by=current)
        if key not in given:
            given.add(key)
            yield candidate
