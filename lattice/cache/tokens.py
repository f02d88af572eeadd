"""Text as index terms: whole words, the parts of camelCase names, and pairs of CJK characters.

Words are indexed as written and stemmed at query time, so one index serves both ranking and
literal phrases.
"""

import re
from functools import cache, lru_cache

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from lattice.words import UNSPACED

LONGEST_WORD = 64
"""In bytes. A text with a longer word gets the term `LONG_WORD` instead, so a phrase can still find it."""

LONG_WORD = "0longword0"

_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_HUMP = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+"
_LONGEST_NAME = 48


@cache
def word_analyzer() -> TextAnalyzer:
    builder = TextAnalyzerBuilder(Tokenizer.simple()).filter(Filter.remove_long(LONGEST_WORD + 1))
    return builder.filter(Filter.lowercase()).filter(Filter.ascii_fold()).build()


@cache
def _stemmer() -> TextAnalyzer:
    return TextAnalyzerBuilder(Tokenizer.whitespace()).filter(Filter.stemmer("english")).build()


def stems(words: list[str]) -> list[str]:
    return _stemmer().analyze(" ".join(words))


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(re.match(f"[{UNSPACED}]", word))


def for_index(text: str) -> str:
    """`text` with what the analyzer cannot work out by itself spelled out."""
    text = _pair_unspaced(text, keep_last=True)
    words = set(text.encode().translate(_SEPARATORS).split())
    extra = [_parts(word) for word in words if not word.islower() and not word.istitle()]
    if words and max(map(len, words)) > LONGEST_WORD:
        extra.append(LONG_WORD)
    return f"{text} {' '.join(extra)}"


def words_of(text: str) -> list[str]:
    """The terms that `text` is sure to have in the index wherever it stands between spaces."""
    return word_analyzer().analyze(_pair_unspaced(text, keep_last=False))


def name_parts(name: str) -> list[str]:
    """`maxRetryCount` as max, retry and count; nothing for a plain word or for random letters."""
    return _parts(name.encode()).split()


@lru_cache(maxsize=1 << 16)
def _parts(word: bytes) -> str:
    if len(word) > _LONGEST_NAME or word.isupper() or word.islower() or word.isdigit():
        return ""
    parts = re.findall(_HUMP, word.decode())
    return " ".join(parts).lower() if 1 < len(parts) <= len(word) / 2.5 else ""


def _pair_unspaced(text: str, *, keep_last: bool) -> str:
    """With `keep_last` every character begins a term, so that one alone can be found as a prefix."""

    def pairs(match: re.Match[str]) -> str:
        run = match[0]
        count = len(run) if keep_last else max(1, len(run) - 1)
        return f" {' '.join(run[at : at + 2] for at in range(count))} "

    return text if text.isascii() else re.sub(f"[{UNSPACED}]+", pairs, text)
