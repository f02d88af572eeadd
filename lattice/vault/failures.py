"""Finding the lines of a tool's output that look like failures."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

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


def failures(output: BinaryIO, start: int, end: int) -> list[OutputLine]:
    """Returns the lines between two offsets that look like failures, the most telling first."""
    return _ranked(_suspects(output, start, end))


def _suspects(output: BinaryIO, position: int, end: int) -> Iterator[OutputLine]:
    """Yields the lines that are worth a closer look, reading a block of whole lines at a time."""
    while position < end:
        output.seek(position)
        block = output.read(min(_BLOCK_BYTES, end - position))
        block += output.readline(min(_BLOCK_BYTES, end - position - len(block)))
        block = block.removesuffix(b"\n")  # Left for the next block, since `_SUSPECT` looks for it.
        if not block:
            return
        for line in _suspects_in_block(block):
            yield OutputLine(position + line.start, position + line.end, line.text)
        position += len(block)


def _ranked(suspects: Iterable[OutputLine]) -> list[OutputLine]:
    """Returns verdicts, then mentions, then the verdicts that differ from an earlier one only in numbers."""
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


def _suspects_in_block(block: bytes) -> Iterator[OutputLine]:
    position = 0
    while found := _SUSPECT.search(block, position):
        at = found.end() - 1
        earliest = max(position, at - _BEFORE_BYTES)
        latest = min(len(block), at + _AFTER_BYTES)
        break_before = block.rfind(b"\n", earliest, at)
        break_after = block.find(b"\n", at, latest)
        start = character_start(block, earliest) if break_before < 0 else break_before + 1
        end = character_start(block, latest) if break_after < 0 else break_after
        yield OutputLine(start, end, readable(block[start:end]).rstrip())
        position = max(end, found.end())


def _shape(line: OutputLine) -> str:
    return line.text.translate(_WITHOUT_DIGITS)


def _distinct(lines: Iterable[OutputLine], key: Callable[[OutputLine], str]) -> list[OutputLine]:
    """Returns the first line of each key."""
    first: dict[str, OutputLine] = {}
    for line in lines:
        first.setdefault(key(line), line)
    return list(first.values())


def _from_both_ends(lines: list[OutputLine]) -> Iterator[OutputLine]:
    """Yields the first line, the last, the second and so on.

    The first failure is often the cause, and the last the summary.
    """
    return islice(chain.from_iterable(zip(lines, reversed(lines), strict=True)), len(lines))
