"""The BM25 channel, and which of the question's terms each candidate has."""

from collections.abc import Collection, Mapping

from tantivy import Occur, Query

from lattice.cache.textindex import PRIOR, PassageHit, TextIndex, any_of
from lattice.search.question import Term, idf

_OTHER_FORMS = 0.3
"""What a second form of a word adds to a passage that already has one."""


def bm25(index: TextIndex, terms: list[Term], count: int, keys: Collection[int] | None) -> list[PassageHit]:
    queries = [_weighted(index, term) for term in terms if term.forms]
    return index.best(index.within(any_of(queries), keys), count, PRIOR) if queries else []


def _weighted(index: TextIndex, term: Term) -> Query:
    """Every form weighs as the whole family does, or a rare form of a common word would dominate."""
    forms = [
        Query.boost_query(index.term(f), term.rarity / idf(n, len(index))) for f, n in term.forms.items()
    ]
    return forms[0] if len(forms) == 1 else Query.disjunction_max_query(forms, _OTHER_FORMS)


def coverage(index: TextIndex, terms: list[Term], passages: Mapping[int, int]) -> dict[int, int]:
    """For each text's chosen passage, a bit for each term that it has.

    One query answers for all: a term scores its own power of two, so a score is a set of terms.
    Nested, each term skips to those texts; side by side, they would be read through.
    """
    query = index.members(passages.keys())
    for number, term in enumerate(terms):
        bit = Query.const_score_query(any_of(map(index.term, term.forms)), 1 << number)
        query = Query.boolean_query([(Occur.Must, query), (Occur.Should, bit)])
    found = index.all_matches(query)
    return {match.key: int(match.score) for match in found if passages[match.key] == match.start}


def covered_share(terms: list[Term], mask: int) -> float:
    """The part of the question, weighted by rarity, that a set of its terms makes up."""
    whole = sum(term.rarity for term in terms)
    return sum(term.rarity for n, term in enumerate(terms) if mask >> n & 1) / whole if whole else 0.0
