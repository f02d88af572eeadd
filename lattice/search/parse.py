"""Reads a query as a question, with terms, identifiers and dates."""

import re
from collections.abc import Iterator

from msgspec import Struct

from lattice.cache.parsed import TimeRange
from lattice.cache.terms import name_parts, stems, words_of
from lattice.search import wording
from lattice.search.coverage import MAX_TERMS
from lattice.search.dates import Dated, find_dates
from lattice.search.matches import EXACT_WEIGHT, QueryTerm, fold
from lattice.search.vocabulary import Term, Vocabulary
from lattice.system import clock
from lattice.text.words import STOP_WORDS

_READ_CHARACTERS = 8000
"""So much is read from either end of a query. A trace names its error first or last."""
_WORDS_LOOKED_UP = 24
"""From either end of a query."""
_MAX_IDENTIFIERS = 4
_SHORTEST_QUOTATION = 5
"""In words. A shorter query that does not look pasted is taken for keywords."""
_MINOR_STEMS = wording.ANSWER_STEMS | wording.VAGUE_STEMS
_MINOR_WEIGHT = 0.4
"""For those, for each part of a name such as `GitHub`."""
_CHINESE_STOP_WORDS = "为什么|是什么|怎么样|什么|怎么|如何|我们|你们|哪个|哪些|哪里|多少|是否|没有|[的了吗呢]"
_IDENTIFIER = r"\w[._/\\:#@-]+\w|[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]{3}"
_PLAIN_ENGLISH = r"[A-Za-z]?[a-z]*(?:-[a-z]+)+|(?:\w\.)+\w"
"""Hyphenated words, and such as "e.g"."""


class Question(Struct, frozen=True):
    """A query, as parsed. `dates` is the period that it names, in the words `date_words`.

    The `is_*` flags are explained in `wording`. `passages` and `message_passages` are the sizes of the
    collections in which its terms were weighed.
    """

    text: str
    terms: list[Term]
    identifiers: list[str]
    dates: TimeRange | None
    date_words: str
    is_asked: bool
    is_pasted: bool
    is_broad: bool
    is_about_asker: bool
    passages: int
    message_passages: int

    @property
    def is_overview(self) -> bool:
        """Whether it asks only what went on in a period."""
        return self.dates is not None and not self.terms

    @property
    def may_quote(self) -> bool:
        """Whether it may hold a line that was printed or said."""
        is_long = len(self.text.split()) >= _SHORTEST_QUOTATION
        return self.is_pasted or (is_long and not wording.is_question(self.text))

    @property
    def spellings(self) -> dict[str, QueryTerm]:
        """The terms, by each of their forms."""
        return {form: QueryTerm(term.word, term.rarity) for term in self.terms for form in term.forms}

    @property
    def exact_spellings(self) -> dict[str, QueryTerm]:
        return {fold(name): QueryTerm(f"`{name}`", EXACT_WEIGHT, anywhere=True) for name in self.identifiers}


def parse(query: str, vocabulary: Vocabulary) -> Iterator[Question]:
    """Yields the readings of a query, likeliest first.

    There is a second only for a bare date: if nothing happened on it, a text may name it.
    """
    if len(query) > 2 * _READ_CHARACTERS:
        query = f"{query[:_READ_CHARACTERS]}\n{query[-_READ_CHARACTERS:]}"
    is_pasted = wording.is_pasted(query)
    # The dates in a pasted log ask for nothing.
    dated = _period(query) if clock.is_plausible() and not is_pasted else None
    yield _question(query, dated, vocabulary, is_pasted=is_pasted)
    if dated and not words_of(dated.rest):
        yield _question(query, None, vocabulary, is_pasted=is_pasted)


def _period(query: str) -> Dated | None:
    """Returns the period that a query names. "What have we been working on" means lately."""
    dated = find_dates(query, clock.now())
    if not dated and wording.is_broad(query) and _has_no_topic(content_words(query)):
        return find_dates(f"{query} lately", clock.now())
    return dated


def _has_no_topic(words: list[str]) -> bool:
    return set(stems(words)) <= wording.OVERVIEW_STEMS | wording.ANSWER_STEMS


def _question(text: str, dated: Dated | None, vocabulary: Vocabulary, *, is_pasted: bool) -> Question:
    rest = dated.rest if dated else wording.without_frames(text) if is_pasted else text
    words = content_words(rest if is_pasted else wording.without_framing(rest), keep_stop_words=False)
    is_broad = not is_pasted and wording.is_broad(text)
    if dated and _has_no_topic(words):
        words = []
    elif not words:
        words = content_words(text)
    elif is_broad and not _has_no_topic(words):
        words = [w for w, stem in zip(words, stems(words), strict=True) if stem not in wording.OVERVIEW_STEMS]
    identifiers = _identifiers(rest if is_pasted else text)
    return Question(
        text=text,
        terms=_terms(words, text, _names(text, identifiers), vocabulary),
        identifiers=identifiers,
        dates=dated.range if dated else None,
        date_words=dated.words if dated else "",
        is_asked=not is_pasted and wording.is_asked(text),
        is_pasted=is_pasted,
        is_broad=is_broad,
        is_about_asker=not is_pasted and wording.is_about_asker(text),
        passages=vocabulary.passages,
        message_passages=vocabulary.message_passages,
    )


def _terms(words: list[str], text: str, names: set[str], vocabulary: Vocabulary) -> list[Term]:
    """Returns the rarest of the words that the store knows, and then those that it does not."""
    by_stem: dict[str, str] = {}
    for stem, word in zip(stems(words), words, strict=True):
        by_stem.setdefault(stem, word)
    distinct = list(by_stem.items())
    del distinct[_WORDS_LOOKED_UP:-_WORDS_LOOKED_UP]
    written = set(words_of(text))
    terms = []
    for stem, word in distinct:
        weight = _MINOR_WEIGHT if stem in _MINOR_STEMS or word not in written else 1.0
        terms.append(vocabulary.term(word, stem, weight=weight, is_name=word in names))
    return sorted(terms, key=lambda term: (not term.forms, -term.rarity, term.word))[:MAX_TERMS]


def _names(text: str, identifiers: list[str]) -> set[str]:
    """Returns the words capitalised inside a sentence, unless most are, and the parts of identifiers.

    `CouponExpired` is named by its parts, since a log may spell it `COUPON_EXPIRED`.
    """
    capitalised = re.findall(r"(?<=[\w,] )[A-Z](?:[a-z]+|[A-Z]+)\b", text)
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
