"""How much of a question a message holds.

A mask has two bits for each of the question's terms, in their order: the lower for a related word, and both
for the term itself. So the mask of several passages together is their masks joined by `|`.
"""

from collections.abc import Collection, Iterator, Sequence

from tantivy import Query

from lattice.cache.textindex import STEMS, TextIndex, all_of, any_of
from lattice.search.vocabulary import Term, idf

MAX_TERMS = 12
"""A mask travels as a score, and a 32-bit float holds 24 bits."""
RELATED_SHARE = 0.7
"""What a related word is worth, against the term itself."""

RELATED, OWN = 0b01, 0b11


def levels(mask: int, terms: Sequence[Term]) -> Iterator[int]:
    """Yields `OWN`, `RELATED` or 0 for each term."""
    return (mask >> 2 * number & OWN for number in range(len(terms)))


def related_rarity(term: Term, count: int, passages: int) -> float:
    """Returns the worth of a related word that `count` passages have, which is under the term's own."""
    return RELATED_SHARE * min(term.message_rarity, term.weight * idf(count, passages))


class Coverage(dict[int, float]):
    """Maps a mask to its share of the question, by rarity among messages. Unknown words do not count."""

    def __init__(self, terms: Sequence[Term], passages: int) -> None:
        self.whole = sum(term.message_rarity for term in terms if term.forms or term.related) or 1.0
        self._terms = terms
        self._worths = [
            {
                0: 0.0,
                RELATED: related_rarity(t, max(t.related.values(), default=0), passages),
                OWN: t.message_rarity,
            }
            for t in terms
        ]

    def __missing__(self, mask: int) -> float:
        self[mask] = sum(map(dict.__getitem__, self._worths, levels(mask, self._terms))) / self.whole
        return self[mask]


def passage_masks(
    index: TextIndex, terms: Sequence[Term], keys: Collection[int]
) -> dict[tuple[int, int], int]:
    """Returns the mask of each short passage of the messages `keys` that has a term, by its key and offset.

    One query answers for all: each term scores its own bits, so a score is a mask.
    """
    query = all_of(
        [index.members(keys), any_of(_bits(index, term, number) for number, term in enumerate(terms))]
    )
    return {(hit.key, hit.start): int(hit.score) for hit in index.all_matches(query)}


def _bits(index: TextIndex, term: Term, number: int) -> Query:
    by_stem = dict.fromkeys(term.related, RELATED) | dict.fromkeys(term.stems, OWN)
    return Query.disjunction_max_query(
        [
            Query.const_score_query(index.term(stem, STEMS), level << 2 * number)
            for stem, level in by_stem.items()
        ]
    )
