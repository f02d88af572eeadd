"""Looks up a query's words in the index: their other forms, their rarity, and what a typo stands for."""

import math

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters
from lattice.cache.terms import is_unspaced, stems
from lattice.cache.textindex import PRIOR

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_FORMS_SCANNED = 400
_FORMS_KEPT = 8
_SHORTEST_TYPO = 5
_LONGEST_TYPO = 24
_SHORTEST_MISTYPED_NAME = 7
"""A shorter name that is one letter from a known word is usually another name."""

# English words whose forms a stemmer does not join.
_FAMILIES = """
    become became|begin began begun|break broke broken|bring brought|build built|buy bought|catch caught
    child children|choose chose chosen|come came|draw drew drawn|drive drove driven|eat ate eaten
    fall fell fallen|feel felt|find found|fly flew flown|forget forgot forgotten|freeze froze frozen
    get got gotten|give gave given|go went gone goes going|grow grew grown|hang hung|hear heard
    hide hid hidden|hold held|index indices|keep kept|know knew known|lead led|leave left|lose lost
    make made|mean meant|meet met|pay paid|person people|rewrite rewrote rewritten|ride rode ridden|run ran
    say said|see saw seen|sell sold|send sent|sing sang sung|speak spoke spoken|spend spent|stick stuck
    swim swam|take took taken|teach taught|tell told|think thought|throw threw thrown|try tried tries
    use using|wear wore worn|win won|write wrote written
"""
_FAMILY_OF = {
    word: family.split()
    for line in _FAMILIES.splitlines()
    for family in line.split("|")
    for word in family.split()
}


class Term(Struct, frozen=True):
    """A word of the question. `forms` are the indexed words that count as it, with their passage counts.

    `rarity` is the idf of all forms together, times `weight`. A `corrected` word was taken for a typo.
    """

    word: str
    forms: dict[str, int]
    rarity: float
    weight: float
    corrected: bool
    is_name: bool


def idf(frequency: int, passages: int) -> float:
    """Returns BM25's weight for a term, as tantivy computes it."""
    frequency = min(frequency, passages)
    return math.log(1 + (passages - frequency + 0.5) / (frequency + 0.5))


def has_term(mask: int, number: int) -> bool:
    """Whether a set of terms, with one bit for each in the question's order, has the term `number`."""
    return bool(mask >> number & 1)


def covered_share(terms: list[Term], mask: int) -> float:
    """Returns the part of the question, weighted by rarity, that a set of its terms makes up."""
    whole = sum(term.rarity for term in terms)
    covered = sum(term.rarity for number, term in enumerate(terms) if has_term(mask, number))
    return covered / whole if whole else 0.0


class Vocabulary:
    """The index's words. In a project, other projects' words are unknown, or a trace would reveal them."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self._is_confined = cache.catalog.is_confined

    def term(self, word: str, stem: str, *, weight: float, is_name: bool) -> Term:
        """Returns a word with its forms, or with those of the word that it is a typo for."""
        forms = self._forms(word, stem)
        may_be_typo = not forms and (not is_name or len(word) >= _SHORTEST_MISTYPED_NAME)
        intended = self._intended(word) if may_be_typo else None
        if intended:
            forms = self._forms(intended, stems([intended])[0])
        rarity = weight * idf(sum(forms.values()), len(self._cache.index))
        return Term(word, forms, rarity, weight, corrected=intended is not None, is_name=is_name)

    def _forms(self, word: str, stem: str) -> dict[str, int]:
        """Returns the indexed forms of a word, each with the number of passages that have it."""
        if is_unspaced(word) and len(word) == 1:
            return self._words_beginning(word)
        forms = {form: self._frequency(form) for form in (word, *_FAMILY_OF.get(word, []))}
        if word.isalpha() and word.isascii() and len(stem) > 2:
            # Stemming may have changed the last letter: "retry" and "retries" are both "retri".
            prefix = stem[:-1] if stem[-1] in "iey" and len(stem) > 3 else stem
            known = self._words_beginning(prefix)
            same_stem = [form for form, other in zip(known, stems(list(known)), strict=True) if other == stem]
            forms |= {form: known[form] for form in same_stem[:_FORMS_KEPT]}
        return {form: count for form, count in forms.items() if count}

    def _intended(self, word: str) -> str | None:
        """Returns the commonest indexed word that is one slip away. The first letter is rarely the slip."""
        if not (_SHORTEST_TYPO <= len(word) <= _LONGEST_TYPO and word.isalpha() and word.isascii()):
            return None
        splits = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
        edits = {left + right[1:] for left, right in splits}
        edits |= {left + right[1] + right[0] + right[2:] for left, right in splits if len(right) > 1}
        edits |= {left + letter + right for left, right in splits for letter in _LETTERS}
        if len(word) > _SHORTEST_TYPO + 1:  # In a short word, another letter makes another word.
            edits |= {left + letter + right[1:] for left, right in splits for letter in _LETTERS}
        count, best = max((self._frequency(edit), edit) for edit in edits)
        return best if count else None

    def _frequency(self, word: str) -> int:
        count = self._cache.index.frequency(word)
        return count if count and self._is_visible(word) else 0

    def _words_beginning(self, prefix: str) -> dict[str, int]:
        words = self._cache.index.words_beginning(prefix, _FORMS_SCANNED)
        return {word: count for word, count in words if self._is_visible(word)}

    def _is_visible(self, word: str) -> bool:
        """Whether an indexed word occurs in the project, if there is one."""
        if not self._is_confined:
            return True
        index, count = self._cache.index, 8
        while True:
            keys = [match.key for match in index.best(index.term(word), count, PRIOR)]
            if self._cache.catalog.occurrences.to_cite(keys, Filters(), None):
                return True
            if len(keys) < count:
                return False
            count *= 8
