"""Lays out a result's excerpt: its best few lines, with the matches highlighted."""

import re
import textwrap
from collections.abc import Iterator

from lattice.api import Evidence
from lattice.cli.output import paint, safe

_LINES_SHOWN = 6
_LINE_CHARACTERS = 420

# While the text is cut and wrapped, two control characters stand around each match. `safe` leaves no others.
_OPEN, _CLOSE = "\x01", "\x02"
_MATCH = f"{_OPEN}([^{_CLOSE}]*){_CLOSE}"


def excerpt_lines(result: Evidence, width: int | None) -> Iterator[str]:
    """Yields the lines to print, wrapped between words to `width` unless that is None."""
    is_open = False
    for line in _best_lines(result):
        for row in _wrapped(line, width) if width else [line]:
            whole = _OPEN * is_open + row
            is_open = whole.rfind(_OPEN) > whole.rfind(_CLOSE)
            painted = re.sub(
                _MATCH, lambda found: paint(found[1], "red", bold=True), whole + _CLOSE * is_open
            )
            yield painted.replace(_CLOSE, "")


def _wrapped(line: str, width: int) -> list[str]:
    indent = line[: len(line) - len(line.lstrip(" "))][: width // 2]
    return textwrap.wrap(
        line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _marked(result: Evidence) -> str:
    pieces, done = [], 0
    for start, end in result.matches:
        pieces += [safe(result.text[done:start]), _OPEN, safe(result.text[start:end]), _CLOSE]
        done = end
    return "".join([*pieces, safe(result.text[done:])])


def _best_lines(result: Evidence) -> list[str]:
    """Returns the few lines of an excerpt that match best, with "…" where text is left out."""
    lines = [line.rstrip() for line in _marked(result).split("\n") if line.strip()] or [""]
    start = _best_start(lines)
    end = start + _LINES_SHOWN
    shown = list(map(_cut_around_match, textwrap.dedent("\n".join(lines[start:end])).split("\n")))
    if start > 0 or result.starts_late:
        shown[0] = "… " + shown[0].removeprefix("… ")
    if end < len(lines) or result.truncated:
        shown[-1] = shown[-1].removesuffix(" …") + " …"
    return shown


def _best_start(lines: list[str]) -> int:
    """Returns where the run of `_LINES_SHOWN` lines with the most distinct matched words begins.

    Among equals it prefers a run that begins the excerpt, or that has one line of context before a match.
    """

    def score(start: int) -> tuple[int, bool]:
        text = lines[start : start + _LINES_SHOWN]
        words = " ".join(re.findall(_MATCH, "\n".join(text))).lower().split()
        return len(set(words)), start == 0 or _OPEN in text[1]

    return max(range(max(0, len(lines) - _LINES_SHOWN) + 1), key=score)


def _cut_around_match(line: str) -> str:
    """Cuts a long line between words to `_LINE_CHARACTERS`, with its first match a third of the way in."""
    first = max(0, line.find(_OPEN))
    start = max(0, min(first - _LINE_CHARACTERS // 3, len(line) - _LINE_CHARACTERS))
    end = start + _LINE_CHARACTERS
    if start > 0:
        start = line.find(" ", start, first) + 1 or start
    if end < len(line):
        end = max(line.rfind(" ", end - _LINE_CHARACTERS // 3, end), 0) or end
    shown = line[start:end]
    closing = _CLOSE * (shown.rfind(_OPEN) > shown.rfind(_CLOSE))
    return "… " * (start > 0) + shown + closing + " …" * (end < len(line))
