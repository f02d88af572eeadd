"""Retrieves what is not a message: tool calls and results, artifacts, thinking and injected text."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from msgspec import Struct
from tantivy import Query

from lattice.cache.textindex import MESSAGE, NAMES, PassageHit, TextIndex, any_of, without
from lattice.search.candidates import Candidate, CandidateFilter, take_from_each
from lattice.search.matches import QueryTerm, densest, find_hits
from lattice.search.parse import Question
from lattice.search.texts import Texts
from lattice.search.vocabulary import Term, idf

_SPARE = 5
"""How many more are read than are wanted, since reading changes their order."""
_OTHER_FORMS = 0.3
"""What a second form of a word adds to a passage that already has one."""
_NEAR_CHARACTERS = 160
_SCATTERED_SHARE = 0.4
"""What a word counts for if it stands far from the others."""


class Outputs(Struct, frozen=True):
    """The outputs found, each scored by its share of the question.

    `words` gives, by a text's key, the question's words that stand close together in it.
    """

    candidates: list[Candidate] = []
    words: dict[int, set[str]] = {}


def find_outputs(
    index: TextIndex, texts: Texts, question: Question, filters: Sequence[CandidateFilter], count: int
) -> Outputs:
    """Finds passages by BM25, and reads the best to see how close together their words stand.

    The index has no positions, which would double its size.
    """
    terms = [term for term in question.terms if term.forms]
    if not terms:
        return Outputs()
    whole = sum(term.rarity for term in terms)
    outputs = Outputs([], {})
    for found in take_from_each(filters, partial(_bm25, index, terms), count + _SPARE):
        weight, outputs.words[found.key] = _held(texts.passage(found), question.spellings)
        outputs.candidates.append(Candidate(found.occurrence, found.start, weight / whole))
    return outputs


def _held(passage: str, spellings: Mapping[str, QueryTerm]) -> tuple[float, set[str]]:
    """Returns the weight of the terms in a passage, and the words in its densest stretch."""
    hits = find_hits(passage, spellings)
    anywhere = sum(term.weight for term in dict.fromkeys(hit.term for hit in hits))
    best = densest(hits, _NEAR_CHARACTERS)
    together = {hit.term.word for hit in hits if best.start <= hit.start < best.end}
    return best.weight + _SCATTERED_SHARE * (anywhere - best.weight), together


def _bm25(index: TextIndex, terms: list[Term], count: int, keys: Collection[int] | None) -> list[PassageHit]:
    query = without(any_of(_term_query(index, term) for term in terms), index.term(MESSAGE, NAMES))
    return index.best(index.within(query, keys), count)


def _term_query(index: TextIndex, term: Term) -> Query:
    """Returns a query in which each form weighs as the term does, or a rare form would dominate."""
    forms = [
        Query.boost_query(index.term(form), term.rarity / idf(count, len(index)))
        for form, count in term.forms.items()
    ]
    return forms[0] if len(forms) == 1 else Query.disjunction_max_query(forms, _OTHER_FORMS)
