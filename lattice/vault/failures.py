"""Finding the lines of a tool's output that look like failures."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from lattice.redaction.patterns import Pattern
from lattice.text.passages import character_start, readable

_MOST_EXAMINED = 5000
_BLOCK_BYTES = 1 << 20
_BEFORE_BYTES, _AFTER_BYTES = 160, 240

# One cheap pass over everything finds the lines that are worth a closer look.
_SUSPECT = Pattern(
    r"(?i:fail|err(?:or|!)|exception|fatal|panic|traceback|assert|abort|denied|refused|timed out|not found"
    r"|segmentation fault|killed|critical|no such file|undefined reference|out of memory|not ok )"
    r"|\xe2\x9c[\x95-\x98]|\xe2\x9d\x8c|(?:\n|\[[0-9;]*m)E  "
)
# What a compiler or a test runner prints for a failure, as opposed to prose that mentions one.
_VERDICT = Pattern(
    r"\b(?:FAIL(?:ED|URE)?|ERROR|FATAL|CRITICAL|PANIC|Traceback|Segmentation fault|panicked at)\b|ERR!"
    r"|(?i:error|exception|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?:|\w(?:Error|Exception)$|\b[1-9]\d* fail"
    r'|^\s*(?:not ok |E  |\xe2\x9c[\x95-\x98]|\xe2\x9d\x8c)|level"?[=:] ?"?(?:error|fatal)'
)
_MENTION = Pattern(
    r"(?i)(?:^|[^\w/.-])(?:fail(?:s|ed|ing|ures?)?|errors?|exception|fatal|panic|assertion|abort(?:ed|ing)?"
    r"|denied|refused|timed out|not found|killed|no such file|undefined reference|out of memory)(?:$|[^\w/-])"
)
_ALL_CLEAR = Pattern(
    r"(?i:\b(?:0|no|without) (?:fail|error)|(?:fail\w*|errors?)[:=] ?0\b)"
    r"|\bPASS(?:ED)?\b|\.\.\. (?:ok|passed)$|^\s*(?:ok |\xe2\x9c[\x93\x94])"
)
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")


class OutputLine(NamedTuple):
    """A line, or the part of a very long one around what was found in it."""

    start: int
    end: int
    text: str


def failures(data: bytes, start: int, end: int) -> list[OutputLine]:
    """Those between two offsets, the most telling first."""
    return _ranked(_suspects(data, start, end))


def failures_in_file(path: Path, start: int, end: int) -> list[OutputLine]:
    """As `failures`, in a file of any size."""
    return _ranked(_suspects_in_file(path, start, end))


def _suspects_in_file(path: Path, position: int, end: int) -> Iterator[OutputLine]:
    with path.open("rb") as file:
        file.seek(position)
        while block := file.read(min(_BLOCK_BYTES, end - position)):
            block += file.readline(min(_BLOCK_BYTES, end - position - len(block)))
            for line in _suspects(block, 0, len(block)):
                yield OutputLine(position + line.start, position + line.end, line.text)
            position += len(block)


def _ranked(suspects: Iterable[OutputLine]) -> list[OutputLine]:
    """Verdicts, then mentions, then the lines that differ from an earlier one only in their numbers."""
    verdicts: list[OutputLine] = []
    mentions: list[OutputLine] = []
    for line in islice(suspects, _MOST_EXAMINED):
        plain = line.text.encode()
        if _VERDICT.search(plain):
            verdicts.append(line)
        elif _MENTION.search(plain) and not _ALL_CLEAR.search(plain):
            mentions.append(line)
    kinds = (_from_both_ends(_distinct(lines, _shape)) for lines in (verdicts, mentions))
    return _distinct(chain(*kinds, verdicts), lambda line: line.text)


def _suspects(data: bytes, position: int, end: int) -> Iterator[OutputLine]:
    while (found := _SUSPECT.search(data, position)) and found.start() < end:
        at = found.end() - 1
        earliest, latest = max(position, at - _BEFORE_BYTES), min(end, at + _AFTER_BYTES)
        start = data.rfind(b"\n", earliest, at) + 1 or character_start(data, earliest)
        stop = data.find(b"\n", at, latest)
        stop = character_start(data, latest) if stop < 0 else stop
        yield OutputLine(start, stop, readable(data[start:stop]).rstrip())
        position = max(stop, found.end())


def _shape(line: OutputLine) -> str:
    return line.text.translate(_WITHOUT_DIGITS)


def _distinct(lines: Iterable[OutputLine], key: Callable[[OutputLine], str]) -> list[OutputLine]:
    first: dict[str, OutputLine] = {}
    for line in lines:
        first.setdefault(key(line), line)
    return list(first.values())


def _from_both_ends(lines: list[OutputLine]) -> Iterator[OutputLine]:
    """The first failure is often the cause, and the last the summary."""
    return islice(chain.from_iterable(zip(lines, reversed(lines), strict=True)), len(lines))
