"""Looks up a query's words in the index: their other forms, their rarity, and what a typo stands for."""

import math

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters
from lattice.cache.terms import is_unspaced, stems
from lattice.cache.textindex import MESSAGE, STEMS, WORDS
from lattice.search.similar_words import nearest_words
from lattice.search.thesaurus import irregular_forms, synonyms
from lattice.text.words import LETTERS

_FORMS_SCANNED = 400
_FORMS_KEPT = 8
_SHORTEST_TYPO = 5
_LONGEST_TYPO = 24
_SHORTEST_MISTYPED_NAME = 7
"""A shorter name that is one letter from a known word is usually another name."""
_SHARED_LETTERS = 3
"""Similar words are sought among those that begin with the same letters."""


class Term(Struct, frozen=True):
    """A word of the question. A `corrected` one was taken for a typo.

    `forms` are the words that count as it in any text, with the number of passages that have each.
    `stems` are the same for messages, and `related` the stems of its synonyms and of words spelled like it.
    `rarity` is its idf among all texts, and `message_rarity` among messages, each times `weight`.
    """

    word: str
    forms: dict[str, int]
    stems: dict[str, int]
    related: dict[str, int]
    rarity: float
    message_rarity: float
    weight: float
    corrected: bool
    is_name: bool


def idf(frequency: int, passages: int) -> float:
    """Returns BM25's weight for a term, as tantivy computes it."""
    frequency = min(frequency, passages)
    return math.log(1 + (passages - frequency + 0.5) / (frequency + 0.5))


class Vocabulary:
    """The index's words. In a project, other projects' words are unknown, or a trace would reveal them.

    `by_vectors` lets words that are spelled alike stand for one another.
    """

    def __init__(self, cache: Cache, *, by_vectors: bool) -> None:
        self._cache = cache
        self._is_confined = cache.catalog.is_confined
        self._by_vectors = by_vectors
        self.message_passages = cache.index.frequency(MESSAGE, STEMS)
        self.passages = len(cache.index) - self.message_passages

    def term(self, word: str, stem: str, *, weight: float, is_name: bool) -> Term:
        """Returns a word with its forms, or with those of the word that it is a typo for."""
        forms = self._forms(word, stem)
        may_be_typo = not forms and (not is_name or len(word) >= _SHORTEST_MISTYPED_NAME)
        intended = self._intended(word) if may_be_typo else None
        if intended:
            stem = stems([intended])[0]
            forms = self._forms(intended, stem)
        own = self._in_messages(stems(list(forms)))
        related = (
            [] if is_name and not forms else [*synonyms(stem), *self._similar(stem, is_known=bool(forms))]
        )
        return Term(
            word=word,
            forms=forms,
            stems=own,
            related=self._in_messages([other for other in related if other not in own]),
            rarity=weight * idf(sum(forms.values()), self.passages),
            message_rarity=weight * idf(sum(own.values()), self.message_passages),
            weight=weight,
            corrected=intended is not None,
            is_name=is_name,
        )

    def frequency(self, word: str) -> int:
        """Returns the number of passages that have a word as it is written."""
        count = self._cache.index.frequency(word)
        return count if count and self.is_visible(word) else 0

    def is_visible(self, term: str, field: str = WORDS) -> bool:
        """Whether an indexed term occurs in the project, if there is one."""
        if not self._is_confined:
            return True
        index, count = self._cache.index, 8
        while True:
            keys = [match.key for match in index.best(index.term(term, field), count)]
            if self._cache.catalog.occurrences.to_cite(keys, Filters(), None):
                return True
            if len(keys) < count:
                return False
            count *= 8

    def _forms(self, word: str, stem: str) -> dict[str, int]:
        """Returns the indexed forms of a word, each with the number of passages that have it."""
        if is_unspaced(word) and len(word) == 1:
            known = self._cache.index.words_beginning(word, _FORMS_SCANNED)
            return {form: count for form, count in known if self.is_visible(form)}
        forms = [word, *irregular_forms(word)]
        if word.isalpha() and word.isascii() and len(stem) > 2:
            # Stemming may have changed the last letter: "retry" and "retries" are both "retri".
            words = self._words_beginning(stem[:-1] if stem[-1] in "iey" and len(stem) > 3 else stem, WORDS)
            same_stem = [form for form, other in zip(words, stems(words), strict=True) if other == stem]
            forms += same_stem[:_FORMS_KEPT]
        return {form: count for form in dict.fromkeys(forms) if (count := self.frequency(form))}

    def _intended(self, word: str) -> str | None:
        """Returns the commonest indexed word that is one typo away, and has the same first letter."""
        if not (_SHORTEST_TYPO <= len(word) <= _LONGEST_TYPO and word.isalpha() and word.isascii()):
            return None
        splits = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
        edits = {left + right[1:] for left, right in splits}
        edits |= {left + right[1] + right[0] + right[2:] for left, right in splits if len(right) > 1}
        edits |= {left + letter + right for left, right in splits for letter in LETTERS}
        if len(word) > _SHORTEST_TYPO + 1:  # In a short word, another letter makes another word.
            edits |= {left + letter + right[1:] for left, right in splits for letter in LETTERS}
        count, best = max((self.frequency(edit), edit) for edit in edits)
        return best if count else None

    def _similar(self, stem: str, *, is_known: bool) -> list[str]:
        if not self._by_vectors:
            return []
        return nearest_words(stem, self._words_beginning(stem[:_SHARED_LETTERS], STEMS), is_known=is_known)

    def _words_beginning(self, prefix: str, field: str) -> list[str]:
        return [word for word, _ in self._cache.index.words_beginning(prefix, _FORMS_SCANNED, field)]

    def _in_messages(self, wanted: list[str]) -> dict[str, int]:
        return {stem: count for stem in wanted if (count := self._cache.index.frequency(stem, STEMS))}
