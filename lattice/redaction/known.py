"""Secrets that the user has named, recognised again by fingerprints that do not give them away."""

import os
import re
from collections.abc import Iterable, Iterator

from blake3 import blake3

from lattice.errors import InvalidArgument
from lattice.redaction.markers import touches_marker
from lattice.redaction.patterns import Pattern
from objects_format.grow_only_sets import Fingerprint

SHORTEST_SECRET = 8
_COMMON_BYTES = b"etaoinsrlcdupm0A"


def fingerprints(secret: bytes) -> set[Fingerprint]:
    """One fingerprint for each spelling of `secret`, under a fresh random salt."""
    if len(secret) < SHORTEST_SECRET:
        raise InvalidArgument(
            f"A secret of {len(secret)} bytes could be guessed from its fingerprint.",
            hint=f"Give at least {SHORTEST_SECRET} bytes, with some of the text around it if need be.",
        )
    salt, anchor = os.urandom(16), _anchor(secret)
    return {_fingerprint(spelling, anchor or spelling[-2:], salt) for spelling in _spellings(secret)}


def _fingerprint(spelling: bytes, anchor: bytes, salt: bytes) -> Fingerprint:
    digest = blake3(salt + spelling).hexdigest()
    return Fingerprint(len(spelling), spelling.index(anchor), anchor.hex(), salt.hex(), digest)


def _anchor(secret: bytes) -> bytes | None:
    """The rarest-looking run of letters and digits, which every spelling leaves as it is."""
    for size in (3, 2) if len(secret) >= 16 else (2,):
        windows = (secret[start : start + size] for start in range(len(secret) - size + 1))
        if plain := [window for window in windows if window.isalnum()]:
            return min(plain, key=lambda window: sum(byte in _COMMON_BYTES for byte in window))
    return None


def _spellings(secret: bytes) -> set[bytes]:
    """The secret as it is, percent-encoded, and in a JSON string once and twice."""
    once = _in_json(secret)
    twice = {spelling for inner in once for spelling in _in_json(inner)}
    return {secret, *once, *twice, *_percent_encoded(secret)}


def _in_json(secret: bytes) -> set[bytes]:
    import json  # Every hook loads this module, and only `redact` needs json.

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


class KnownSecrets:
    """Finds what fingerprints describe: one pass for all anchors, and a hash wherever one stands."""

    def __init__(self, secrets: Iterable[Fingerprint]) -> None:
        self._by_anchor: dict[bytes, list[Fingerprint]] = {}
        for secret in secrets:
            self._by_anchor.setdefault(bytes.fromhex(secret.anchor), []).append(secret)
        self._sizes = {len(anchor) for anchor in self._by_anchor}
        literals = ("".join(f"\\x{byte:02x}" for byte in anchor) for anchor in self._by_anchor)
        self._anchors = Pattern("|".join(literals))

    def __bool__(self) -> bool:
        return bool(self._by_anchor)

    def occurrences(self, data: bytes) -> Iterator[tuple[int, int]]:
        """The range of each, overlapping ones included, in no particular order."""
        position = 0
        while position < len(data) and (found := self._anchors.search(data, position)):
            yield from self._anchored_at(data, found.start())
            position = found.start() + 1

    def _anchored_at(self, data: bytes, position: int) -> Iterator[tuple[int, int]]:
        for size in self._sizes:
            for secret in self._by_anchor.get(data[position : position + size], ()):
                start = position - secret.offset
                end = start + secret.length
                if start < 0 or end > len(data):
                    continue
                digest = blake3(bytes.fromhex(secret.salt) + data[start:end]).hexdigest()
                if digest == secret.digest and not touches_marker(data, start, end):
                    yield start, end
