"""Compares lines of code without what formatters change."""

from zlib import crc32

_FORMATTING = b" \t\r\f\v'\"`,;()\\"
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_INDEXED_BYTES = 20


def line_keys(text: bytes) -> list[bytes]:
    """Returns each line's key: the line without white space, quotes, commas, semicolons or parentheses."""
    if not text:
        return []
    return text.removeprefix(_BYTE_ORDER_MARK).removesuffix(b"\n").translate(None, _FORMATTING).split(b"\n")


def key_hashes(keys: list[bytes]) -> set[int]:
    """Returns a hash of each key that is long enough to be worth looking for in every file."""
    return {crc32(key) for key in keys if len(key) >= _INDEXED_BYTES}
