"""Cuts text into runs of words that are the same in a message, in a tool's output and in nested JSON."""

import re
from collections.abc import Iterator

from lattice.commit.erasure.json_bytes import Range
from lattice.text.words import UNSPACED

Run = tuple[str, ...]

_LONGEST_RUN = 4
# A fragment ends at a line break, a tab, a quote or a backslash, so replacing one leaves JSON valid.
_ESCAPE_OR_FRAGMENT = re.compile(
    rb'\\++(?!u[0-9a-fA-F]{4})[bfnrt/]?|(?P<fragment>(?:[^"\\\r\n\t]++|\\++u[0-9a-fA-F]{4})++)'
)
_END_OF_KEY = re.compile(rb'\\*":')
_CHARACTER_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})")
_WORD = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")


def fragments(data: bytes, within: Range) -> Iterator[tuple[Range, Run]]:
    """Yields the place and the words of each fragment that is neither a JSON key nor mere punctuation."""
    for found in _ESCAPE_OR_FRAGMENT.finditer(data, *within):
        if found["fragment"] and not _END_OF_KEY.match(data, found.end()):
            text = _CHARACTER_ESCAPE.sub(_character, found["fragment"].decode(errors="replace"))
            if re.search(r"\w", text):
                yield Range(*found.span()), tuple(_WORD.findall(text))


def all_runs(words: Run) -> Iterator[Run]:
    """Yields each run of two to four words in a fragment, or its only word."""
    for length in range(min(2, len(words)), _LONGEST_RUN + 1):
        yield from _runs(words, length)


def runs_in(text: str) -> Iterator[Run]:
    """Yields `all_runs` of each fragment."""
    for words in _words_by_fragment(text):
        yield from all_runs(words)


def telling_runs_in(text: str) -> Iterator[Run]:
    """Yields the runs by which a quotation of `text` is known: four words, or all of a shorter fragment."""
    for words in _words_by_fragment(text):
        yield from _runs(words, min(len(words), _LONGEST_RUN))


def _words_by_fragment(text: str) -> Iterator[Run]:
    data = text.encode()
    return (words for _, words in fragments(data, Range(0, len(data))))


def _runs(words: Run, length: int) -> Iterator[Run]:
    return zip(*(words[start:] for start in range(length)), strict=False)


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16))
