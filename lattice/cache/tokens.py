"""Text as index terms: whole words, the parts of camelCase names, and pairs of CJK characters.

Words are indexed as written and stemmed at query time, so one index serves both ranking and
literal phrases.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from string import digits

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from lattice.words import UNSPACED

LONGEST_WORD = 64
"""In bytes. A text with a longer word gets the term `LONG_WORD` instead, so a phrase can still find it."""

LONG_WORD = "0longword0"


def _class_of(byte: int) -> str:
    """A capital, the first byte of a CJK character, any other part of a word, or a gap."""
    if 0xE3 <= byte <= 0xED:
        return "c"
    return "A" if "A" <= chr(byte) <= "Z" else "a" if byte > 127 or chr(byte).isalnum() else " "


_CLASSES = "".join(map(_class_of, range(256))).encode()
_GAPS = bytes(byte if _CLASSES[byte] != ord(" ") or byte == ord("_") else ord(" ") for byte in range(256))
_ONE_CLASS = bytes.maketrans(b"Ac", b"aa")
_HUMP = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
_LONGEST_NAME = 48


@cache
def word_analyzer() -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(LONGEST_WORD + 1))
    return builder.filter(Filter.lowercase()).filter(Filter.ascii_fold()).build()


@cache
def name_analyzer() -> TextAnalyzer:
    """snake_case names whole, which the word analyzer takes apart."""
    builder = TextAnalyzerBuilder(Tokenizer.regex("[A-Za-z0-9]+(?:_+[A-Za-z0-9]+)+"))
    return builder.filter(Filter.remove_long(LONGEST_WORD + 1)).filter(Filter.lowercase()).build()


@cache
def _stemmer() -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stemmer("english")).build()


def stems(words: list[str]) -> list[str]:
    return _stemmer().analyze(" ".join(words))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(f"[{UNSPACED}]", word))


def distinct_words(text: str) -> str:
    """Each word once, in no order. In a tool's output repeats mean little, and they are most of the work."""
    return b" ".join(set(text.encode().translate(_GAPS).split())).decode()


def for_index(text: str) -> str:
    """`text` with what the analyzer cannot work out by itself spelled out.

    Every indexed byte passes through here, so it searches a string of classes and not word by word.
    """
    data = text.encode()
    classes = data.translate(_CLASSES)
    if b"c" in classes:
        text = _pair_unspaced(text, keep_last=True)
        data = text.encode()
        classes = data.translate(_CLASSES)
    extra = list(map(_parts, {*_words_with(b"aA", data, classes), *_words_with(b"AAa", data, classes)}))
    if b"a" * (LONGEST_WORD + 1) in classes.translate(_ONE_CLASS):
        extra.append(LONG_WORD)
    return f"{text} {' '.join(extra)}" if extra else text


def _words_with(shape: bytes, data: bytes, classes: bytes) -> Iterator[bytes]:
    at = classes.find(shape)
    while at >= 0:
        end = classes.find(b" ", at) % (len(classes) + 1)
        yield data[classes.rfind(b" ", 0, at) + 1 : end]
        at = classes.find(shape, end)


def words_of(text: str) -> list[str]:
    """The terms that `text` is sure to have in the index wherever it stands between spaces."""
    return word_analyzer().analyze(_pair_unspaced(text, keep_last=False))


def name_parts(name: str) -> list[str]:
    """`maxRetryCount` as max, retry and count; nothing for a plain word or for random letters."""
    if len(name) > _LONGEST_NAME or name.isupper() or name.islower() or name.isdigit():
        return []
    parts = re.findall(_HUMP, name)
    return [part.lower() for part in parts] if 1 < len(parts) <= len(name) / 2 else []


@lru_cache(maxsize=1 << 15)
def _parts(word: bytes) -> str:
    """Digits may belong to the letters before them or not: `s3Client` is s3 too, and `OAuth2` is oauth."""
    name = word.decode()
    parts = name_parts(name)
    if parts and not name.isalpha():
        parts += [*re.findall(r"(?:[A-Z]+|[A-Z]?[a-z]+)\d+", name), name.rstrip(digits)]
    return " ".join(parts)


def _pair_unspaced(text: str, *, keep_last: bool) -> str:
    """With `keep_last` every character begins a term, so that one alone can be found as a prefix."""

    def pairs(match: re.Match[str]) -> str:
        run = match[0]
        count = len(run) if keep_last else max(1, len(run) - 1)
        return f" {' '.join(run[at : at + 2] for at in range(count))} "

    return text if text.isascii() else re.sub(f"[{UNSPACED}]+", pairs, text)
