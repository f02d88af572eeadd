"""Finds a pasted line again, as it stands or with other paths, numbers and names, and what fixed it."""

import math
import re
from collections.abc import Iterator
from itertools import islice, pairwise

from msgspec import Struct

from lattice.cache.build import Cache
from lattice.cache.occurrences import Filters, Occurrences
from lattice.cache.terms import words_of
from lattice.cache.textindex import TextIndex, all_of, any_of
from lattice.search.candidates import Candidate, CandidateFilter, Ranking, best_first, matcher
from lattice.search.matches import EXACT_WEIGHT, QueryTerm, fold
from lattice.search.parse import Question
from lattice.search.phrase import find_literal
from lattice.search.texts import Texts
from lattice.search.vocabulary import idf
from lattice.search.wording import FAILURE

_LINES_TRIED = 3
_LINES_WEIGHED = 40
_LINE_CHARACTERS = 400
_MATCHES = 3
_READ_FOR_LITERAL = 60
_READ_FOR_SHAPE = 16

_VARYING = (
    r"(?<!\S)\S*?(?:[\w.][/\\]\w|\.\w{1,4}:\d)\S*"
    r"""|(?<!\w)(?:'[^'\n]{1,80}'|"[^"\s]{1,80}"|`[^`\n]{1,80}`)"""
    r"|\b[^\W\d]*\d\w*"
)
"""What differs between two occurrences of one error: paths, places, quoted names, numbers and ids."""
_UNKNOWN_WEIGHT = 0.4
"""For a word that the store has never seen, against the line's others. It is probably a new name."""
_FEWEST_SHARED = 3
_LEAST_LIKENESS = 0.5
_SHAPE_SHARE = 0.9
"""What the same shape is worth, against the very same line."""

_LIFT = 1.0
"""A match scores this and its likeness, and so comes before whatever only shares words with the query."""
_FIX_SHARES = (0.99, 0.98)
"""Of a match's score, for the assistant's next message and for the last one of that turn."""
_NEXT_MATCH_SHARE = 0.9
"""Each further match is lowered by this, so that the fixes of the one before come first."""
_FIX_REACH = 8
"""The end of a turn tells of an error only if it comes within this many messages."""


class _Line(Struct, frozen=True):
    """A line of the query. `shape` is its words without those that vary, and `weights` are theirs."""

    text: str
    shape: list[str]
    weights: list[float]


class _Match(Struct, frozen=True):
    """A text with a line, `text`, that resembles a line of the query. Its score is their likeness."""

    candidate: Candidate
    text: str


def find_pasted(cache: Cache, texts: Texts, question: Question, wanted: CandidateFilter) -> Ranking:
    """Returns the texts that have a line of the query and the replies to them. The lines are `spellings`."""
    lines = _telling_lines(cache.index, question.text)
    candidates, spellings = [], {}
    for line in lines:
        matches = list(islice(_literal(cache.index, texts, line, wanted), _MATCHES))
        if len(matches) < _MATCHES and question.is_pasted:
            matches += _same_shape(cache.index, texts, line, wanted)[:_MATCHES]
        worth = (sum(line.weights) + 1) / (sum(lines[0].weights) + 1)
        for match in matches:
            found = match.candidate
            candidates.append(Candidate(found.occurrence, found.start, _LIFT + worth * found.score))
            spellings[fold(match.text)] = QueryTerm(line.text, worth * EXACT_WEIGHT, anywhere=True)
    if not candidates:
        return Ranking([], {}, 0.0)
    candidates = [
        Candidate(found.occurrence, found.start, _LIFT + (found.score - _LIFT) * _NEXT_MATCH_SHARE**number)
        for number, found in enumerate(best_first(candidates))
    ]
    fixes = (
        _fixes(cache.catalog.occurrences, candidates[:_MATCHES], wanted.filters) if question.is_pasted else ()
    )
    return Ranking([*candidates, *fixes], spellings, confidence=candidates[0].score - _LIFT)


def _telling_lines(index: TextIndex, text: str) -> list[_Line]:
    """Returns the most distinctive lines, best first. If any name a failure, only those are considered."""
    lines = list(dict.fromkeys(filter(None, (line.strip()[:_LINE_CHARACTERS] for line in text.split("\n")))))
    lines = [line for line in lines if re.search(FAILURE, re.sub(_VARYING, " ", line))] or lines
    del lines[_LINES_WEIGHED // 2 : -_LINES_WEIGHED // 2]
    return sorted((_weighed(index, line) for line in lines), key=lambda line: -sum(line.weights))[
        :_LINES_TRIED
    ]


def _weighed(index: TextIndex, text: str) -> _Line:
    """Returns a line with its words' weights.

    Each is the square root of the word's rarity, so that one changed name cannot outweigh the rest.
    """
    shape = _shape(text)
    known = {word: math.sqrt(idf(count, len(index))) for word in shape if (count := index.frequency(word))}
    unknown = _UNKNOWN_WEIGHT * sum(known.values()) / (len(known) or 1)
    return _Line(text, shape, [known.get(word, unknown) for word in shape])


def _shape(line: str) -> list[str]:
    return words_of(re.sub(_VARYING, " ", line))


def _literal(index: TextIndex, texts: Texts, line: _Line, wanted: CandidateFilter) -> Iterator[_Match]:
    if len(words_of(line.text)) >= _FEWEST_SHARED:
        for found in find_literal(index, wanted, texts, line.text, _READ_FOR_LITERAL):
            yield _Match(Candidate(found.occurrence, found.start, 1.0), line.text)


def _same_shape(index: TextIndex, texts: Texts, line: _Line, wanted: CandidateFilter) -> list[_Match]:
    """Returns the texts with a line that has most of this one's words in the same order, best first."""
    if len(line.shape) < _FEWEST_SHARED:
        return []
    known = [index.term(word) for word in sorted(set(line.shape)) if index.frequency(word)]
    # BM25 favours short texts, so a long output that has every word is asked for by itself.
    possible = [
        found
        for join in (all_of, any_of)
        for found in wanted.take(matcher(index, join(known)), _READ_FOR_SHAPE)
    ]
    matches = []
    for found in {found.key: found for found in reversed(possible)}.values():
        others = (other.strip() for other in _lines_worth_comparing(texts.passage(found), line))
        likeness, text = max(((_likeness(line, other), other) for other in others), default=(0.0, ""))
        if likeness >= _LEAST_LIKENESS:
            matches.append(_Match(Candidate(found.occurrence, found.start, _SHAPE_SHARE * likeness), text))
    return sorted(matches, key=lambda match: -match.candidate.score)


def _lines_worth_comparing(passage: str, line: _Line) -> Iterator[str]:
    for other in passage.split("\n"):
        if sum(map(fold(other).__contains__, line.shape)) >= _FEWEST_SHARED:
            yield other


def _likeness(line: _Line, other: str) -> float:
    """Returns the share of a line, by weight, whose words `other` has beside the same neighbour."""
    pairs = set(pairwise(_shape(other)))
    shared = {at + side for at, pair in enumerate(pairwise(line.shape)) if pair in pairs for side in (0, 1)}
    if len(shared) < _FEWEST_SHARED:
        return 0.0
    return sum(line.weights[at] for at in shared) / sum(line.weights)


def _fixes(occurrences: Occurrences, errors: list[Candidate], filters: Filters) -> Iterator[Candidate]:
    """Yields what the assistant said next after each error, and how it ended that turn."""
    for error in errors:
        at = error.occurrence
        if at.next_message is None or (at.is_prose and at.role == "assistant"):
            continue
        last = occurrences.last_replies([at.prompt]).get(at.prompt, 0) if at.prompt else 0
        events = [at.next_message, last] if 0 < last - at.next_message <= _FIX_REACH else [at.next_message]
        shares = dict(zip(events, _FIX_SHARES, strict=False))
        for reply in occurrences.of_events(events, filters):
            if reply.role == "assistant":
                yield Candidate(reply, 0, error.score * shares[reply.event or 0])
