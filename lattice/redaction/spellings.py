"""The ways in which logs write the same bytes."""

import json
import re
from collections.abc import Iterator


def spellings(secret: bytes) -> set[bytes]:
    """The secret as it is, percent-encoded, and in a JSON string once and twice."""
    once = _in_json(secret)
    twice = {spelling for inner in once for spelling in _in_json(inner)}
    return {secret, *once, *twice, *_percent_encoded(secret)}


def _in_json(secret: bytes) -> set[bytes]:
    text = secret.decode(errors="replace")
    found = {json.dumps(text, ensure_ascii=only)[1:-1] for only in (False, True)}
    found |= {each.replace("/", "\\/") for each in found} | {
        re.sub(unsafe, lambda match: f"\\u{ord(match[0]):04x}", each)
        for each in found
        for unsafe in ("[<>&\u2028\u2029]", "[<>&='\u2028\u2029]", "[<>&+'`]")  # Go, Gson, .NET.
    }
    found |= {re.sub(r"\\u(\w{4})|\\.", _upper_hex, each) for each in found}
    return {each.encode() for each in found}


def _upper_hex(escape: re.Match[str]) -> str:
    return f"\\u{escape[1].upper()}" if escape[1] else escape[0]


def _percent_encoded(secret: bytes) -> Iterator[bytes]:
    for safe in (b"-_.~", b"-_.~/", b"-_.~!*'()"):
        for escape in (b"%%%02X", b"%%%02x"):
            characters = (bytes([byte]) for byte in secret)
            encoded = b"".join(c if c.isalnum() or c in safe else escape % c[0] for c in characters)
            yield from (encoded, encoded.replace(b"%20", b"+"))
