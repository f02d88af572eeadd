"""RE2 over bytes, and the spellings that punctuation takes at any depth of JSON escaping."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any, Protocol

import re2

COLOUR = r"(?:(?:\x1b|\\+(?:u001[bB]|x1[bB]|033|e))\[[0-9;]*[mK])"
BLANK = rf"(?:[ \t]|\\+t|{COLOUR})"
NEWLINE = r"(?:[\r\n]|\\+[rn])"
QUOTE = r"""(?:\\*["'`]|\\+u002[27])"""
WORD_START = r"(?:\b|\\[nrt])"
SLASH = r"(?:\\*/)"
BASE64 = r"(?:[A-Za-z0-9+/=]|\\+(?:/|u002[bBfF]|u003[dD]))"
JSON_SCALAR = r"(?:-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null|NaN|-?Infinity)"

_LONGEST_REMEMBERED = 64


class Match(Protocol):
    def start(self, group: int | str = 0, /) -> int: ...
    def end(self, group: int | str = 0, /) -> int: ...
    def span(self, group: int | str = 0, /) -> tuple[int, int]: ...
    def group(self, group: int = 0, /) -> bytes: ...


class Pattern:
    """A pattern that is compiled at first use, since most runs need only one of them.

    It matches single bytes, so input need not be UTF-8. With `longest`, the longest of several
    alternatives wins instead of the first.
    """

    def __init__(self, source: str, *, longest: bool = False) -> None:
        self._longest = longest
        self.source = source

    @cached_property
    def _compiled(self) -> Any:
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.longest_match = self._longest
        return re2.compile(self.source.encode("ascii"), options)

    def search(self, data: bytes, start: int = 0, end: int | None = None) -> Match | None:
        found: Match | None = self._compiled.search(data, start, end)
        return found

    def match(self, data: bytes, start: int = 0, end: int | None = None) -> Match | None:
        found: Match | None = self._compiled.match(data, start, end)
        return found

    def finditer(self, data: bytes, start: int = 0, end: int | None = None) -> Iterator[Match]:
        found: Iterator[Match] = self._compiled.finditer(data, start, end)
        return found

    def covers(self, data: bytes) -> bool:
        """Tell whether the pattern matches the whole of `data`."""
        if len(data) <= _LONGEST_REMEMBERED:
            return _covers_short(self._compiled, data)
        return self._compiled.fullmatch(data) is not None

    def skip(self, data: bytes, start: int, end: int | None = None) -> int:
        """Return where a match that begins at `start` ends, or `start` if there is none."""
        found = self.match(data, start, end)
        return found.end() if found else start


@lru_cache(maxsize=4096)
def _covers_short(compiled: Any, data: bytes) -> bool:
    """Remember the answers for short words, which recur: a call of RE2 costs several microseconds."""
    return compiled.fullmatch(data) is not None


def before(data: bytes, position: int, length: int) -> bytes:
    """Return the `length` bytes before `position`.

    RE2 cannot look behind, so patterns that end in `$` are run on these instead.
    """
    return data[max(0, position - length) : position]


def quote_length(run: int) -> int:
    """Of a quote and the backslashes before it, `run` bytes in all, how many spell the quote.

    Each level of escaping doubles a length, so a quote takes 1, 2, 4 or 8 bytes, and each backslash
    in the text before it takes twice as many.
    """
    return run & -run
