"""Replacing secrets with markers: first those that the rules find, then those that the user has named."""

from collections.abc import Iterable, Sequence

from lattice.redaction.json_safe import json_safe_edits
from lattice.redaction.known import KnownSecrets
from lattice.redaction.markers import edited, marked
from lattice.redaction.rules import lines_with_secrets, spans
from objects_format.content import RULES_VERSION
from objects_format.grow_only_sets import Fingerprint


class Redactor:
    """Replaces secrets with markers in JSON, text or arbitrary bytes, and changes nothing else.

    Args:
        rules: Whether to apply the rules.
        secrets: The fingerprints of secrets that the user has named.
        version: Leave out the rules that were added after this version.
    """

    def __init__(
        self, rules: bool = True, secrets: Iterable[Fingerprint] = (), *, version: int = RULES_VERSION
    ) -> None:
        self._rules = rules
        self._version = version
        self._known = KnownSecrets(secrets)

    def clean(self, data: bytes) -> tuple[bytes, int]:
        """Return the redacted bytes and the number of replacements; `data` itself if there were none."""
        # Rules come first, so that a machine which learns of a secret after it has stored the data
        # arrives at the same bytes as one that knew it all along.
        count = 0
        if self._rules:
            found = spans(data, self._version)
            data, count = marked(data, found), len(found)
        if self._known and (occurrences := list(self._known.occurrences(data))):
            edits = json_safe_edits(data, occurrences)
            data, count = edited(data, edits), count + len(edits)
        return data, count

    def clean_lines(self, lines: Sequence[bytes]) -> tuple[list[bytes], int]:
        """Do as `clean` does to each line, but faster."""
        redacted, total = list(lines), 0
        if not self._known and not self._rules:
            return redacted, total
        # A known secret has no trigger, so it may be on any line.
        numbers = range(len(lines)) if self._known else lines_with_secrets(lines)
        for number in numbers:
            redacted[number], count = self.clean(lines[number])
            total += count
        return redacted, total

    def clean_text(self, text: str) -> str:
        redacted, count = self.clean(text.encode(errors="surrogatepass"))
        return redacted.decode(errors="surrogatepass") if count else text

    def fingerprints_in(self, data: bytes) -> bool:
        """Tell whether `data` holds a known secret. Stops at the first, and runs no rules."""
        return bool(self._known) and any(self._known.occurrences(data))
