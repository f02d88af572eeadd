"""Recognises a forgotten output that is too large for memory, whatever id it was stored under.

An artifact's id is the hash of its cleaned bytes, so it depends on the version of the redaction rules and
on which secrets the user had named at the time. `Erasures.earlier_forms` tries the combinations for an
output in memory. This module hashes them all in one pass over a stream.
"""

from collections.abc import Iterable

from blake3 import blake3

from lattice.commit.erasure.erasures import Erasures
from lattice.redaction import Redactor, StreamRedactor
from objects_format.content import RULES_VERSION
from objects_format.grow_only_sets import FIRST_FORMAT_RULES, Fingerprint, Removals

_MOST_COMBINATIONS = 64
"""Each named secret in the output doubles the work, so only the first six that appear are combined."""


class EarlierIds:
    """Computes every id that a streamed output may have had. It does nothing if no artifact was erased."""

    def __init__(self, removals: Removals) -> None:
        erasures = Erasures(removals)
        self._by_rules: dict[StreamRedactor, _SecretCombinations] = {}
        if erasures.artifacts or removals.blanked:
            for version in range(FIRST_FORMAT_RULES, RULES_VERSION + 1):
                self._by_rules[StreamRedactor(version=version)] = _SecretCombinations(erasures)

    def feed(self, block: bytes) -> None:
        """Takes the next block of the output, before any cleaning."""
        for rules, combinations in self._by_rules.items():
            if cleaned := rules.feed(block):
                combinations.feed(cleaned)

    def finish(self) -> set[str]:
        """Returns the ids. Call it once, after the last block."""
        ids: set[str] = set()
        for rules, combinations in self._by_rules.items():
            combinations.feed(rules.finish())
            ids.update(combinations.ids())
        return ids


class _SecretCombinations:
    """Hashes a stream once for each combination of the named secrets that have appeared in it so far."""

    def __init__(self, erasures: Erasures) -> None:
        self._not_yet_seen = list(erasures.fingerprints_by_secret)
        self._overlap = max((secret.length for secret in erasures.removals.secrets), default=0)
        self._tail = b""
        self._hashes = [_RedactedHash([], blake3(), b"")]

    def feed(self, data: bytes) -> None:
        window = self._tail + data
        self._tail = window[max(0, len(window) - self._overlap) :]
        for secret in list(self._not_yet_seen):
            if len(self._hashes) < _MOST_COMBINATIONS and Redactor(False, secret).fingerprints_in(window):
                self._not_yet_seen.remove(secret)
                self._hashes += [each.also_without(secret) for each in self._hashes]
        for each in self._hashes:
            each.feed(data, hold_back=self._overlap)

    def ids(self) -> set[str]:
        return {each.hexdigest() for each in self._hashes}


class _RedactedHash:
    """The running hash of a stream from which `secrets` are taken."""

    def __init__(self, secrets: list[Fingerprint], hasher: blake3, held_back: bytes) -> None:
        self._secrets = secrets
        self._redactor = Redactor(False, secrets)
        self._hasher = hasher
        self._held_back = held_back

    def also_without(self, secret: Iterable[Fingerprint]) -> "_RedactedHash":
        """Returns a copy that takes out one more secret from here on."""
        return _RedactedHash([*self._secrets, *secret], self._hasher.copy(), self._held_back)

    def feed(self, data: bytes, *, hold_back: int) -> None:
        """Hashes `data`, except for at least `hold_back` bytes at its end, which may start a secret."""
        cleaned, _ = self._redactor.clean(self._held_back + data)
        end = max(0, len(cleaned) - hold_back)
        end = cleaned.rfind(b"\n", 0, end) + 1 or end  # A marker's quoting depends on the text before it.
        self._hasher.update(cleaned[:end])
        self._held_back = cleaned[end:]

    def hexdigest(self) -> str:
        return self._hasher.copy().update(self._held_back).hexdigest()
