"""Literal search. The index narrows the field to passages with the right words; the text itself decides."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace
from tantivy import Occur, Query

from lattice.cache.build import Cache
from lattice.cache.terms import LONG_WORD, LONGEST_LINE_NUMBER, NUMBERED, composed, is_unspaced, words_of
from lattice.cache.textindex import QUOTED, WORDS, TextIndex, all_of, any_of
from lattice.search.candidates import Candidate, CandidateFilter, Ranking, matcher
from lattice.search.matches import QueryTerm, fold
from lattice.search.options import SearchOptions
from lattice.search.texts import Texts
from lattice.text.passages import OVERLAP_BYTES, passage_at, passages, readable

_SURE_CHARACTERS = OVERLAP_BYTES // 4
"""So much of a phrase is sure to lie within one passage."""
_PATTERN_CHARACTERS = 12
"""Enough to narrow the field, and short enough for tantivy's limit on a pattern's size."""


def rank_by_phrase(cache: Cache, texts: Texts, phrase: str, options: SearchOptions) -> Ranking:
    """Returns the best texts that have `phrase`."""
    matches = _find_phrase(cache.index, CandidateFilter(cache, options.filters), texts, phrase)
    found = list(islice(matches, options.limit_with_copies))
    best = max((candidate.score for candidate in found), default=0) or 1
    candidates = [replace(candidate, score=candidate.score / best) for candidate in found]
    return Ranking(candidates, {fold(phrase): QueryTerm(phrase, 1.0, anywhere=True)}, float(bool(found)))


def find_literal(
    index: TextIndex, candidate_filter: CandidateFilter, texts: Texts, line: str, most_read: int
) -> Iterator[Candidate]:
    """Yields the texts that have a line of whole words, reading no more than `most_read` to find them."""
    words = words_of(line[:_SURE_CHARACTERS])[: -1 if len(line) > _SURE_CHARACTERS else None]
    if words:
        query = all_of(_whole(index, WORDS, word) for word in set(words))
        yield from _having(line, query, index, candidate_filter, texts, most_read)


def _find_phrase(
    index: TextIndex, candidate_filter: CandidateFilter, texts: Texts, phrase: str
) -> Iterator[Candidate]:
    """Yields each text that has `phrase` within one line, in any letter case, best first.

    lattice's own replies only quote other texts, so they come last.
    """
    if phrase.strip() and "\n" not in phrase:
        for field in (WORDS, QUOTED):
            found = _having(phrase, _phrase_query(index, phrase, field), index, candidate_filter, texts)
            yield from found if field == WORDS else (replace(reply, score=0.0) for reply in found)


def _having(
    phrase: str,
    query: Query,
    index: TextIndex,
    candidate_filter: CandidateFilter,
    texts: Texts,
    most_read: int | None = None,
) -> Iterator[Candidate]:
    for candidate in islice(candidate_filter.stream(matcher(index, query), 64), most_read):
        start = locate(texts.load(candidate.occurrence).text, phrase, candidate.start)
        if start is not None:
            yield replace(candidate, start=start)


def locate(text: bytes, phrase: str, likely: int) -> int | None:
    """Returns the offset of a passage in which `phrase` begins, in any case; `likely` is tried first."""
    needle = composed(phrase).lower()
    if needle in _comparable(passage_at(text, likely)):
        return likely
    reach = 9 * len(needle)  # A decomposed Hangul syllable takes nine bytes.
    for start, passage in passages(text):
        if 0 <= _comparable(text[start : start + len(passage) + reach]).find(needle) < len(passage):
            return start
    return None


def _comparable(data: bytes) -> str:
    return composed(readable(data)).lower()


def _phrase_query(index: TextIndex, phrase: str, field: str) -> Query:
    """Returns a query that matches every passage that has the phrase, and not many more."""
    phrase = composed(phrase)[:_SURE_CHARACTERS]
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
    required = [_whole(index, field, word) for word in whole]
    if len(whole) < 3:  # Patterns are slow, and three whole words narrow the field enough.
        required += [_partial(index, field, word, left, right) for word, left, right in cut]
    preferred = [index.term(word, field) for word in words if word not in whole]
    clauses = [(Occur.Must, query) for query in required or [_anything(field)]]
    return Query.boolean_query(clauses + [(Occur.Should, query) for query in preferred])


def _anything(field: str) -> Query:
    """Returns the query for a phrase with no word: every passage, in just one of the index's fields."""
    return Query.all_query() if field == WORDS else Query.empty_query()


def _may_be_in_word(character: str) -> bool:
    """Whether a character can be in a term. For tantivy, unlike Python, vowel signs are letters."""
    return character.isalnum() or not character.isascii()


def _is_whole(word: str, cut_left: bool, cut_right: bool) -> bool:
    return len(word) == 2 if is_unspaced(word) else not cut_left and not cut_right


def _whole(index: TextIndex, field: str, word: str) -> Query:
    """Returns a query for the passages that may have a word."""
    if not _may_be_line_number(word):
        return index.term(word, field)
    return any_of([index.term(word, field), Query.const_score_query(index.term(NUMBERED, field), 0.0)])


def _may_be_line_number(word: str) -> bool:
    return word.isdigit() and len(word) <= LONGEST_LINE_NUMBER


def _partial(index: TextIndex, field: str, word: str, cut_left: bool, cut_right: bool) -> Query:
    """Returns a query for the terms that a word may be a part of."""
    if is_unspaced(word):
        return index.pattern(f"{word}.?", field)
    cut_right |= len(word) > _PATTERN_CHARACTERS
    before = ".*" if cut_left else ""
    after = ".*" if cut_right else ""
    pattern = before + word[:_PATTERN_CHARACTERS] + after
    stand_ins = [LONG_WORD, NUMBERED] if _may_be_line_number(word) else [LONG_WORD]
    possible = [index.pattern(pattern, field), *(index.term(term, field) for term in stand_ins)]
    return Query.const_score_query(any_of(possible), 1.0)
