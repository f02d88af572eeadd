"""Stage 1: reads a query as a question, with terms, identifiers and dates."""

import re
from collections.abc import Iterator

from msgspec import Struct

from lattice.cache.parsed import TimeRange
from lattice.cache.terms import name_parts, stems, words_of
from lattice.search.dates import Dated, find_dates
from lattice.search.vocabulary import Term, Vocabulary
from lattice.system import clock
from lattice.text.words import STOP_WORDS

_MAX_TERMS = 24
"""The rarest are kept. A set of terms must fit the bits of a 32-bit float; see `retrieve._term_masks`."""
_MAX_WORDS_LOOKED_UP = 8 * _MAX_TERMS
_MAX_IDENTIFIERS = 4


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


class Question(Struct, frozen=True):
    """`dates` is the period that it names, in the words `date_words`."""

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


def parse(query: str, vocabulary: Vocabulary) -> Iterator[Question]:
    """Yields the readings of a query, likeliest first.

    There is a second only for an overview: if nothing happened in its period, a text may name the date.
    """
    dated = find_dates(query, clock.now()) if clock.is_plausible() else None
    question = _question(query, dated, vocabulary)
    yield question
    if question.is_overview:
        yield _question(query, None, vocabulary)


def _question(text: str, dated: Dated | None, vocabulary: Vocabulary) -> Question:
    words = content_words(dated.rest if dated else text, keep_stop_words=not dated)
    by_stem: dict[str, str] = {}
    for stem, word in zip(stems(words), words, strict=True):
        by_stem.setdefault(stem, word)
    if dated and by_stem.keys() <= _OVERVIEW_WORDS:
        by_stem = {}
    identifiers = _identifiers(text)
    names = _names(text, identifiers)
    terms = []
    for stem, word in sorted(by_stem.items())[:_MAX_WORDS_LOOKED_UP]:
        weight = _ASKING_WEIGHT if stem in _ASKING_WORDS else 1.0
        terms.append(vocabulary.term(word, stem, weight=weight, is_name=word in names))
    terms.sort(key=lambda term: (not term.forms, -term.rarity))
    return Question(
        terms=terms[:_MAX_TERMS],
        identifiers=identifiers,
        dates=dated.range if dated else None,
        date_words=dated.words if dated else "",
        is_about_asker=bool(re.search(_ASKER, text, re.IGNORECASE)),
        wants_reason=bool(re.search(_REASON, text, re.IGNORECASE)),
    )


def _names(text: str, identifiers: list[str]) -> set[str]:
    """Returns the words capitalised inside a sentence, unless most are, and the parts of identifiers."""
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
    """Returns a text's words and its names' parts. Stop words count only in a text that has no others."""
    content = text if text.isascii() else re.sub(_CHINESE_STOP_WORDS, " ", text)
    parts = [part for name in re.findall(r"[A-Za-z0-9]+", text) for part in name_parts(name)]
    words = [word for word in words_of(content) + parts if word not in STOP_WORDS]
    return words or (words_of(text) if keep_stop_words else [])


def _identifiers(text: str) -> list[str]:
    """Returns the names, paths and codes, and whatever stands in double quotes or backticks."""
    quoted = [ticked or quoted for ticked, quoted in re.findall(r'`([^`\n]{3,})`|"([^"\n]{3,})"', text)]
    bare = (chunk.strip("-.:/\\") for chunk in re.findall(r"[\w./\\:#@-]+", text, re.ASCII))
    named = [word for word in bare if re.search(_IDENTIFIER, word) and not re.fullmatch(_PLAIN_ENGLISH, word)]
    return list(dict.fromkeys(quoted + named))[:_MAX_IDENTIFIERS]
