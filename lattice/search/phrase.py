"""Literal search. The index narrows the field to passages with the right words; the text itself decides."""

from collections.abc import Collection, Iterator
from itertools import islice

from msgspec.structs import replace
from tantivy import Occur, Query

from lattice.cache.build import Cache
from lattice.cache.terms import LONG_WORD, is_unspaced, words_of
from lattice.cache.textindex import PRIOR, QUOTED, WORDS, PassageHit, TextIndex, any_of
from lattice.search.candidates import Candidate, CandidateFilter, Ranking
from lattice.search.matches import QueryTerm, fold
from lattice.search.options import SearchOptions
from lattice.search.texts import Texts
from lattice.text.passages import OVERLAP_BYTES, passage_at, passages, readable

_PATTERN_CHARACTERS = 12
"""Enough to narrow the field, and short enough for tantivy's limit on a pattern's size."""


def rank_by_phrase(cache: Cache, texts: Texts, phrase: str, options: SearchOptions) -> Ranking:
    """Returns the best texts that have `phrase`."""
    matches = _find_phrase(cache.index, CandidateFilter(cache, options.filters), texts, phrase)
    found = list(islice(matches, options.limit_with_copies))
    best = max((candidate.score for candidate in found), default=0) or 1
    candidates = [replace(candidate, score=candidate.score / best) for candidate in found]
    return Ranking(candidates, {fold(phrase): QueryTerm(phrase, 1.0, anywhere=True)})


def _find_phrase(
    index: TextIndex, candidate_filter: CandidateFilter, texts: Texts, phrase: str
) -> Iterator[Candidate]:
    """Yields each text that has `phrase` within one line, in any letter case, best first.

    lattice's own replies only quote other texts. They are given when nothing else has the phrase, so
    that no match means that the store does not hold it.
    """
    if not phrase.strip() or "\n" in phrase:
        return
    is_found = False
    for candidate in _find_in(WORDS, index, candidate_filter, texts, phrase):
        is_found = True
        yield candidate
    if not is_found:
        yield from _find_in(QUOTED, index, candidate_filter, texts, phrase)


def _find_in(
    field: str, index: TextIndex, candidate_filter: CandidateFilter, texts: Texts, phrase: str
) -> Iterator[Candidate]:
    query, needle = _phrase_query(index, phrase, field), phrase.lower()

    def retrieve(count: int, keys: Collection[int] | None) -> list[PassageHit]:
        return index.best(index.within(query, keys), count, PRIOR)

    for candidate in candidate_filter.stream(retrieve, 64):
        start = locate(texts.load(candidate.occurrence).text, needle, candidate.start)
        if start is not None:
            yield replace(candidate, start=start)


def locate(text: bytes, needle: str, likely: int) -> int | None:
    """Returns the offset of a passage in which the lower-case `needle` begins; `likely` is tried first."""
    if needle in readable(passage_at(text, likely)).lower():
        return likely
    reach = 4 * len(needle)
    for start, passage in passages(text):
        if 0 <= readable(text[start : start + len(passage) + reach]).lower().find(needle) < len(passage):
            return start
    return None


def _phrase_query(index: TextIndex, phrase: str, field: str) -> Query:
    """Returns a query that matches every passage that has the phrase, and not many more."""
    phrase = phrase[: OVERLAP_BYTES // 4]  # So much is sure to lie within one passage.
    words = words_of(phrase)
    # At either end the phrase may begin or stop inside a word.
    whole, cut = [], []
    for number, word in enumerate(words):
        cut_left = number == 0 and _may_be_in_word(phrase[0])
        cut_right = number == len(words) - 1 and _may_be_in_word(phrase[-1])
        if _is_whole(word, cut_left, cut_right):
            whole.append(word)
        else:
            cut.append((word, cut_left, cut_right))
    required = [index.term(word, field) for word in whole]
    if len(whole) < 3:  # Patterns are slow, and three whole words narrow the field enough.
        required += [_partial(index, field, word, left, right) for word, left, right in cut]
    preferred = [index.term(word, field) for word in words if word not in whole]
    clauses = [(Occur.Must, query) for query in required or [_anything(field)]]
    return Query.boolean_query(clauses + [(Occur.Should, query) for query in preferred])


def _anything(field: str) -> Query:
    """Returns the query for a phrase with no word. That has every passage read, and once is enough."""
    return Query.all_query() if field == WORDS else Query.empty_query()


def _may_be_in_word(character: str) -> bool:
    """Whether a character can be in a term. For tantivy, unlike Python, vowel signs are letters."""
    return character.isalnum() or not character.isascii()


def _is_whole(word: str, cut_left: bool, cut_right: bool) -> bool:
    return len(word) == 2 if is_unspaced(word) else not cut_left and not cut_right


def _partial(index: TextIndex, field: str, word: str, cut_left: bool, cut_right: bool) -> Query:
    """Returns a query for the terms that a word may be a part of."""
    if is_unspaced(word):
        return index.pattern(f"{word}.?", field)
    cut_right |= len(word) > _PATTERN_CHARACTERS
    before = ".*" if cut_left else ""
    after = ".*" if cut_right else ""
    pattern = before + word[:_PATTERN_CHARACTERS] + after
    return Query.const_score_query(any_of([index.pattern(pattern, field), index.term(LONG_WORD, field)]), 1.0)
