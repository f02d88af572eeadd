"""Finds a query's words in a passage, and the part of the passage that shows them best."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from itertools import pairwise
from operator import attrgetter

from msgspec import Struct

from lattice.cache.terms import composed, is_unspaced

EXACT_WEIGHT = 100.0
"""More than any words together, so that an excerpt is centred on an identifier or a pasted line."""

_HITS_PER_WORD = 40
_SNAP_CHARACTERS = 40
_ACCENTED = "[\u00c0-\u024f\u1e00-\u1eff]"
_HANGUL_ENDINGS = ("\u1160", "\u11ff")
"""The first and last of the vowels and final consonants, which join the letter before them."""


class QueryTerm(Struct, frozen=True):
    """The word that a spelling counts as, what that is worth, and whether it may be part of a longer word."""

    word: str
    weight: float
    anywhere: bool = False


class Hit(Struct, gc=False):
    """A term at the characters from `start` up to `end`."""

    start: int
    end: int
    term: QueryTerm


class Stretch(Struct, frozen=True):
    start: int
    end: int
    weight: float


def fold(text: str) -> str:
    """Returns a text in lower case without accents. If it is composed, each character stays where it was."""
    if text.isascii():
        return text.lower()
    return re.sub(_ACCENTED, lambda found: unicodedata.normalize("NFD", found[0])[0], composed(text)).lower()


def find_hits(text: str, spellings: Mapping[str, QueryTerm]) -> list[Hit]:
    """Returns where the spellings stand in a text, in order, as words or as parts of names."""
    if text.isascii() or composed(text) == text:
        return _hits_in_composed(text, spellings)
    whole, origins = _composed_with_origins(text)
    return [
        Hit(origins[hit.start], origins[hit.end], hit.term) for hit in _hits_in_composed(whole, spellings)
    ]


def _composed_with_origins(text: str) -> tuple[str, list[int]]:
    """Returns a text composed, and the offset in `text` of each of its characters and of its end."""
    starts = [at for at, character in enumerate(text) if not (at and _joins_previous(character))]
    letters = [composed(text[start:end]) for start, end in pairwise([*starts, len(text)])]
    origins = [start for start, letter in zip(starts, letters, strict=True) for _ in letter]
    return "".join(letters), [*origins, len(text)]


def _joins_previous(character: str) -> bool:
    return unicodedata.category(character)[0] == "M" or _HANGUL_ENDINGS[0] <= character <= _HANGUL_ENDINGS[1]


def _hits_in_composed(text: str, spellings: Mapping[str, QueryTerm]) -> list[Hit]:
    folded = f" {fold(text)} "  # Padded, so that every hit has a character on either side.
    hits = []
    for word, term in spellings.items():
        at, found = folded.find(word, 1), 0
        while at > 0 and found < _HITS_PER_WORD:
            start, end = at - 1, at - 1 + len(word)
            stands_alone = not (folded[start].isalnum() or folded[end + 1 : end + 2].isalnum())
            if term.anywhere or stands_alone or (_is_edge(text, end) and _is_edge(text, start)):
                hits.append(Hit(start, end, term))
                found += 1
            at = folded.find(word, at + 1)
    return sorted(hits, key=attrgetter("start"))


def _is_edge(text: str, at: int) -> bool:
    """Whether a word, or a part of a camelCase name, can begin or end here."""
    pair = text[at - 1 : at + 1]
    if len(pair) < 2 or not pair.isalnum() or (not pair.isascii() and any(map(is_unspaced, pair))):
        return True
    before, after = pair[0], pair[1]
    is_hump = after.isupper() and (before.islower() or text[at + 1 : at + 2].islower())
    return is_hump or before.isdigit() != after.isdigit()


def window(text: str, hits: list[Hit], max_bytes: int) -> tuple[int, int]:
    """Returns the range of at most `max_bytes` in UTF-8 that is centred on the most of the question."""
    width = max_bytes
    while True:
        start, end = _centred(text, hits, width)
        size = len(text[start:end].encode())
        if size <= max_bytes:
            return start, end
        width = min(width - 1, (end - start) * max_bytes // size)


def _centred(text: str, hits: list[Hit], width: int) -> tuple[int, int]:
    if len(text) <= width:
        return 0, len(text)
    best = densest(hits, width)
    first, last = best.start, best.end
    start = max(0, min(first - max(0, width - (last - first)) // 2, len(text) - width))
    end = start + width
    if start > 0:
        start = _boundary(text, start, min(first, start + _SNAP_CHARACTERS), str.find, start - 1) + 1
    if end < len(text):
        end = _boundary(text, max(min(last, end), end - _SNAP_CHARACTERS, start + 1), end + 1, str.rfind, end)
    return start, end


def _boundary(
    text: str, low: int, high: int, find: Callable[[str, str, int, int], int], otherwise: int
) -> int:
    """Returns the offset of a line break in the range, else a space, so that no word is cut."""
    return next((at for mark in "\n " if (at := find(text, mark, low, high)) >= 0), otherwise)


def densest(hits: list[Hit], width: int) -> Stretch:
    """Returns the shortest stretch that fits `width` and has the most valuable set of terms."""
    best = Stretch(0, 0, 0.0)
    latest: dict[QueryTerm, int] = {}
    for hit in hits:
        latest[hit.term] = hit.start
        first = hit.start
        weight = 0.0
        for term, at in latest.items():
            if hit.end - at <= width or at == hit.start:
                weight += term.weight
                first = at if at < first else first
        if weight > best.weight or (weight == best.weight and hit.end - first < best.end - best.start):
            best = Stretch(first, hit.end, weight)
    return best
