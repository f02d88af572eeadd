"""Text as index terms: whole words, the parts of camelCase names, and pairs of CJK characters.

Text is put in Unicode's composed form first, so that "é" is one term however it was typed.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, filterfalse, islice, repeat

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from lattice.text.words import UNSPACED

LONGEST_WORD = 64
"""In bytes. A text with a longer word gets the term `LONG_WORD` instead, so a phrase can still find it."""

LONG_WORD = "0longword0"

NUMBERED = "0numbered0"
"""Stands for the line numbers of a listing. Indexed, they would make every long file a match for 404."""
LONGEST_LINE_NUMBER = 4


def _class_of(byte: int) -> str:
    """Returns "A" for a capital, "c" for a CJK character's first byte, "a" for other word bytes, else " "."""
    if 0xE3 <= byte <= 0xED:
        return "c"
    if "A" <= chr(byte) <= "Z":
        return "A"
    return "a" if byte > 127 or chr(byte).isalnum() else " "


# Tables for `bytes.translate`.
_CLASSES = "".join(map(_class_of, range(256))).encode()
_GAPS = bytes(byte if _CLASSES[byte] != ord(" ") or byte == ord("_") else ord(" ") for byte in range(256))
_LOWER_GAPS = _GAPS.lower()
_ONE_CLASS = bytes.maketrans(b"Ac", b"aa")
_LOWER_ASCII = bytes(range(128)).lower().ljust(256)

_TOO_LONG = b"a" * (LONGEST_WORD + 1)
_NAME_PART = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
_LONGEST_NAME = 48
_LONGEST_NAME_BYTES = 4 * _LONGEST_NAME
_ARROW = "→".encode()
"""Agents put it or a tab after a line's number. Not being ASCII, it would glue the number to a word."""


@cache
def word_analyzer() -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(LONGEST_WORD + 1))
    return builder.filter(Filter.lowercase()).filter(Filter.ascii_fold()).build()


@cache
def name_analyzer() -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.remove_long(LONGEST_WORD + 1)).build()


@cache
def _stemmer() -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stemmer("english")).build()


def stems(words: list[str]) -> list[str]:
    return _stemmer().analyze(" ".join(words))


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def is_unspaced(word: str) -> bool:
    """Whether a word is in a script that is written without spaces, such as Chinese."""
    return not word.isascii() and bool(re.match(f"[{UNSPACED}]", word))


def distinct_words(data: bytes) -> set[bytes]:
    """Returns the runs of letters, digits, underscores and whatever is not ASCII."""
    return set(data.replace(_ARROW, b" ").translate(_GAPS).split())


def without_line_numbers(data: bytes) -> bytes:
    """Returns a listing, whose lines are numbered one by one, with `NUMBERED` in place of the numbers."""
    if b"\t" not in data and _ARROW not in data:
        return data
    numbers = [int(found[0].strip(_ARROW)) for found in islice(_line_number().finditer(data), 2)]
    if len(numbers) < 2 or numbers[0] + 1 != numbers[1]:
        return data
    return b"\n".join([*_line_number().split(b"\n" + data), NUMBERED.encode()])


@cache
def _line_number() -> re.Pattern[bytes]:
    return re.compile(rf"\n *+[0-9]{{1,{LONGEST_LINE_NUMBER}}}+(?:→|\t)".encode())


def snake_case_names(words: Iterable[bytes]) -> str:
    """Returns the snake_case names among `words`, which the word analyzer would take apart.

    Whatever is not ASCII divides a name, and may leave plain words, which do no harm.
    """
    mixed: Iterable[bytes] = filterfalse(bytes.isalnum, words)
    names = b" ".join(mixed).translate(_LOWER_ASCII).split()
    return b" ".join(map(bytes.strip, names, repeat(b"_"))).decode()


def for_index(data: bytes) -> str:
    """Returns a text for the word analyzer, with CJK characters paired and camelCase names' parts added.

    Every indexed byte passes through here, so it searches a string of byte classes, and not word by word.
    """
    text = data.decode("utf-8", "replace")
    if not text.isascii():
        text = composed(text)
        data = text.encode()
    classes = data.translate(_CLASSES)
    if b"c" in classes:
        text = _pair_unspaced(text, keep_last=True)
        data = text.encode()
        classes = data.translate(_CLASSES)
    # A longer word, such as base64, has no parts, and would only fill the memory of `_parts`.
    extra = [_parts(word) for word in _camel_case_words(data, classes) if len(word) <= _LONGEST_NAME_BYTES]
    if len(data) > LONGEST_WORD and _TOO_LONG in classes.translate(_ONE_CLASS):
        extra.append(LONG_WORD)
    return f"{text} {' '.join(extra)}" if extra else text


def _camel_case_words(data: bytes, classes: bytes) -> set[bytes]:
    """Returns the words in which a capital begins a new part, as in `maxRetry` and `HTTPServer`."""
    words = set()
    for hump in (b"aA", b"AAa"):
        at = classes.find(hump)
        while at >= 0:
            end = classes.find(b" ", at)
            if end < 0:
                end = len(classes)
            words.add(data[classes.rfind(b" ", 0, at) + 1 : end])
            at = classes.find(hump, end)
    return words


def words_of(text: str) -> list[str]:
    """Returns the terms that `text` is sure to have in the index wherever it stands between spaces."""
    return word_analyzer().analyze(_pair_unspaced(composed(text), keep_last=False))


def stems_in(data: bytes) -> Iterator[str]:
    """Yields the stem of each of a text's terms, in order."""
    return chain.from_iterable(map(_stems_of, for_index(data).encode().translate(_LOWER_GAPS).split()))


@lru_cache(maxsize=1 << 15)  # Looking a word up takes a tenth of the time that analysing it does.
def _stems_of(word: bytes) -> list[str]:
    return stems(word_analyzer().analyze(word.decode()))


def names_of(text: str) -> list[str]:
    """Returns the snake_case names that `text` is sure to have in the index."""
    terms = name_analyzer().analyze(snake_case_names(distinct_words(composed(text).encode())))
    return sorted({term for term in terms if "_" in term})


def name_parts(name: str) -> list[str]:
    """Splits `maxRetryCount` into max, retry and count. A plain word or random letters have no parts."""
    if len(name) > _LONGEST_NAME or name.isupper() or name.islower() or name.isdigit():
        return []
    parts = re.findall(_NAME_PART, name)
    return [part.lower() for part in parts] if 1 < len(parts) <= len(name) / 2 else []


@lru_cache(maxsize=1 << 15)
def _parts(word: bytes) -> str:
    """Returns the parts of a name to index.

    Digits may belong to the letters before them or not: `s3Client` gives s3 too, and `OAuth2` gives oauth.
    """
    name = word.decode()
    parts = name_parts(name)
    if parts and not name.isalpha():
        parts += [*re.findall(r"(?:[A-Z]+|[A-Z]?[a-z]+)\d+", name), name.rstrip("0123456789")]
    return " ".join(parts)


def _pair_unspaced(text: str, *, keep_last: bool) -> str:
    """Rewrites each run of CJK characters as overlapping pairs.

    With `keep_last` every character begins a term, so that a single one can be found as a prefix.
    """

    def pairs(match: re.Match[str]) -> str:
        run = match[0]
        count = len(run) if keep_last else max(1, len(run) - 1)
        return f" {' '.join(run[at : at + 2] for at in range(count))} "

    return text if text.isascii() else re.sub(f"[{UNSPACED}]+", pairs, text)
