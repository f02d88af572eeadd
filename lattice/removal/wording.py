"""Cuts text into runs of words that are the same in a message, in a tool's output and in nested JSON."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from lattice.commit.erasure.json_bytes import Range
from lattice.text.words import UNSPACED

Run = tuple[str, ...]

_LONGEST_RUN = 4
# A fragment ends at a line break, a tab, a quote or a backslash, so replacing one leaves JSON valid.
_ESCAPE_OR_FRAGMENT = re.compile(
    rb'\\++(?!u[0-9a-fA-F]{4})[bfnrt/]?|(?P<fragment>(?:[^"\\\r\n\t]++|\\++u[0-9a-fA-F]{4})++)'
)
_END_OF_KEY = re.compile(rb'\\*":')
_CHARACTER_ESCAPE = re.compile(r"\\\\*+u([0-9a-fA-F]{4})")
_OTHER_ESCAPE = re.compile(r"\\\\*[bfnrt/]?")
_UNSPACED = re.compile(f"[{UNSPACED}]")


def fragments(data: bytes, within: Range) -> Iterator[tuple[Range, list[str]]]:
    """Yields the place and the words of each fragment that is neither a JSON key nor mere punctuation."""
    for found in _ESCAPE_OR_FRAGMENT.finditer(data, *within):
        if found["fragment"] and not _END_OF_KEY.match(data, found.end()):
            text = found["fragment"].decode(errors="replace")
            if re.search(r"\w", text):
                yield Range(*found.span()), _words(text)


def all_runs(words: Sequence[str]) -> Iterator[Run]:
    """Yields each run of one to four words."""
    return chain.from_iterable(_runs(words, length) for length in range(1, _LONGEST_RUN + 1))


def runs_in(text: str) -> Iterator[Run]:
    """Yields `all_runs` of a whole text, without first cutting it into fragments, which is slow."""
    return all_runs(_words(text))


def telling_runs_in(text: str) -> Iterator[Run]:
    """Yields the runs by which a quotation of `text` is known: four words, or all of a shorter fragment."""
    data = text.encode()
    for _, words in fragments(data, Range(0, len(data))):
        yield from _runs(words, min(len(words), _LONGEST_RUN))


def _words(text: str) -> list[str]:
    text = _CHARACTER_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    text = _OTHER_ESCAPE.sub(" ", text).replace('"', " ")
    return (text if text.isascii() else _UNSPACED.sub(r" \g<0> ", text)).split()


def _runs(words: Sequence[str], length: int) -> Iterator[Run]:
    return zip(*(words[start:] for start in range(length)), strict=False)
