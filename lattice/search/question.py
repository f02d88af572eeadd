"""Reads a question against the index: its terms and their forms, its identifiers, its dates."""

import math
import re

from msgspec import Struct

from lattice.cache.parsed import TimeRange
from lattice.cache.terms import is_unspaced, name_parts, stems, words_of
from lattice.search.dates import find_dates
from lattice.search.irregular_forms import irregular_forms
from lattice.search.vocabulary import Vocabulary
from lattice.text.words import STOP_WORDS

MAX_TERMS = 24
"""As many as a 32-bit float has bits for; see `lexical.coverage`. The rarest are kept."""

_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_FORMS_SCANNED, _FORMS_KEPT = 400, 8
_SHORTEST_TYPO, _SHORTEST_MISTYPED_NAME = 5, 7


def _stems_of(words: str) -> frozenset[str]:
    return frozenset(stems(words.split()))


# With a date, these ask what went on; they are not its topic.
_OVERVIEW_WORDS = _stems_of(
    "work happen discuss talk accomplish achieve summary summarize summarise recap overview "
    "go get thing anything tell give show busy activity 我们 做了 什么"
)
# These say what sort of answer is wanted, and the answer seldom repeats them. However rare, they count less.
_ASKING_WORDS = _stems_of("cause change decide decision fix happen reason wrong")
_ASKING_WEIGHT = 0.4
_CHINESE_STOP_WORDS = "为什么|是什么|怎么样|什么|怎么|如何|我们|你们|哪个|哪些|哪里|多少|是否|没有|[的了吗呢]"
_ASKER = r"\b(?:did|have|had|was|am|do) I\b(?<!how do I)|\bI(?:'m|'ve| \w+ed)\b|\bmy\b"
_REASON = r"\b(?:why|decid|decision|reason|caus)|为什么"
_IDENTIFIER = r"\w[._/\\:#@-]+\w|[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]{3}"
_PLAIN_ENGLISH = r"[A-Za-z]?[a-z]*(?:-[a-z]+)+|(?:\w\.)+\w"
"""Hyphenated words, and such as "e.g"."""


class Term(Struct, frozen=True):
    """A word of the question. `forms` are the indexed words that count as it, with their passage counts."""

    word: str
    forms: dict[str, int]
    rarity: float
    weight: float
    corrected: bool
    is_name: bool


class Question(Struct, frozen=True):
    terms: list[Term]
    identifiers: list[str]
    dates: TimeRange | None
    date_words: str
    is_about_asker: bool
    wants_reason: bool

    @property
    def is_overview(self) -> bool:
        """Whether it asks only what went on in a period."""
        return self.dates is not None and not self.terms


def read_question(text: str, index: Vocabulary, now: int | None) -> Question:
    """Without `now`, dates are words like any other."""
    dated = None if now is None else find_dates(text, now)
    words = content_words(dated.rest if dated else text, keep_stop_words=not dated)
    by_stem = dict(zip(reversed(stems(words)), reversed(words), strict=True))
    if dated and by_stem.keys() <= _OVERVIEW_WORDS:
        by_stem = {}
    identifiers = _identifiers(text)
    names = _names(text, identifiers)
    terms = [
        _term(word, stem, index, word in names) for stem, word in sorted(by_stem.items())[: 8 * MAX_TERMS]
    ]
    terms = sorted(terms, key=lambda term: (not term.forms, -term.rarity))[:MAX_TERMS]
    return Question(
        terms=terms,
        identifiers=identifiers,
        dates=dated.range if dated else None,
        date_words=dated.words if dated else "",
        is_about_asker=bool(re.search(_ASKER, text, re.IGNORECASE)),
        wants_reason=bool(re.search(_REASON, text, re.IGNORECASE)),
    )


def _names(text: str, identifiers: list[str]) -> set[str]:
    """Words with a capital inside a sentence, unless most have one, and the parts of identifiers."""
    capitalised = re.findall(r"(?<=[\w,] )[A-Z][A-Za-z]+", text)
    capitalised = capitalised if 2 * len(capitalised) <= len(text.split()) else []
    named = [
        part
        for name in identifiers
        for word in re.findall("[A-Za-z0-9]+", name)
        for part in name_parts(word) or words_of(word)
    ]
    return {*words_of(" ".join(capitalised)), *named}


def content_words(text: str, *, keep_stop_words: bool = True) -> list[str]:
    """Stop words count only in a question that has no others."""
    content = text if text.isascii() else re.sub(_CHINESE_STOP_WORDS, " ", text)
    parts = [part for name in re.findall(r"[A-Za-z0-9]+", text) for part in name_parts(name)]
    words = [word for word in words_of(content) + parts if word not in STOP_WORDS]
    return words or (words_of(text) if keep_stop_words else [])


def _identifiers(text: str) -> list[str]:
    """Names, paths and codes, and whatever stands in double quotes or backticks."""
    quoted = [a or b for a, b in re.findall(r'`([^`\n]{3,})`|"([^"\n]{3,})"', text)]
    bare = (chunk.strip("-.:/\\") for chunk in re.findall(r"[\w./\\:#@-]+", text, re.ASCII))
    named = [word for word in bare if re.search(_IDENTIFIER, word) and not re.fullmatch(_PLAIN_ENGLISH, word)]
    return list(dict.fromkeys(quoted + named))[:4]


def idf(frequency: int, passages: int) -> float:
    """BM25's weight for a term, as tantivy computes it."""
    return math.log(1 + (passages - min(frequency, passages) + 0.5) / (min(frequency, passages) + 0.5))


def _term(word: str, stem: str, index: Vocabulary, is_name: bool) -> Term:
    forms = _forms(word, stem, index)
    # A short name one letter from a known word is usually another name.
    intended = None if forms or (is_name and len(word) < _SHORTEST_MISTYPED_NAME) else _intended(word, index)
    if intended:
        forms = _forms(intended, stems([intended])[0], index)
    weight = _ASKING_WEIGHT if stem in _ASKING_WORDS else 1.0
    return Term(
        word, forms, weight * idf(sum(forms.values()), len(index)), weight, intended is not None, is_name
    )


def _forms(word: str, stem: str, index: Vocabulary) -> dict[str, int]:
    if is_unspaced(word) and len(word) == 1:
        return dict(index.words_beginning(word, _FORMS_SCANNED))
    forms = {form: index.frequency(form) for form in (word, *irregular_forms(word))}
    if word.isalpha() and word.isascii() and len(stem) > 2:
        # Stemming may have changed the last letter: "retry" and "retries" are both "retri".
        prefix = stem[:-1] if stem[-1] in "iey" and len(stem) > 3 else stem
        known = index.words_beginning(prefix, _FORMS_SCANNED)
        known_stems = stems([form for form, _ in known])
        same = [pair for pair, other in zip(known, known_stems, strict=True) if other == stem]
        forms |= same[:_FORMS_KEPT]
    return {form: count for form, count in forms.items() if count}


def _intended(word: str, index: Vocabulary) -> str | None:
    """The commonest indexed word one slip away. The first letter is rarely the slip."""
    if len(word) < _SHORTEST_TYPO or len(word) > 24 or not (word.isalpha() and word.isascii()):
        return None
    splits = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    edits = {left + right[1:] for left, right in splits}
    edits |= {left + right[1] + right[0] + right[2:] for left, right in splits if len(right) > 1}
    edits |= {left + letter + right for left, right in splits for letter in _LETTERS}
    if len(word) > _SHORTEST_TYPO + 1:  # In a short word, another letter makes another word.
        edits |= {left + letter + right[1:] for left, right in splits for letter in _LETTERS}
    count, best = max((index.frequency(edit), edit) for edit in edits)
    return best if count else None
