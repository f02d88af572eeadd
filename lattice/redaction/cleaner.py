"""Replacing secrets with markers: first those that the rules find, then those that the user has named."""

from collections.abc import Iterable, Iterator, Sequence

from lattice.redaction.json_safe import json_safe_edits
from lattice.redaction.known import KnownSecrets
from lattice.redaction.markers import Edit, edited, marker
from lattice.redaction.rules import spans, triggered
from lattice.redaction.streaming import MARGIN, Cleaned, edit_stream
from objects_format.content import RULES_VERSION
from objects_format.ledgers import Fingerprint


class Cleaner:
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

    def clean(self, data: bytes) -> Cleaned:
        """Return the cleaned bytes and the number of replacements; `data` itself if there were none."""
        # Rules come first, so that a machine which learns of a secret after it has stored the data
        # arrives at the same bytes as one that knew it all along.
        by_rules = self._rule_edits(data)
        data = edited(data, by_rules)
        by_fingerprints = self._known_edits(data)
        return edited(data, by_fingerprints), len(by_rules) + len(by_fingerprints)

    def clean_lines(self, lines: Sequence[bytes]) -> tuple[list[bytes], int]:
        """Do as `clean` does to each line, but faster."""
        cleaned, total = list(lines), 0
        if not self._known and not self._rules:
            return cleaned, total
        # A known secret has no trigger, so it may be on any line.
        numbers = range(len(lines)) if self._known else triggered(lines)
        for number in numbers:
            cleaned[number], count = self.clean(lines[number])
            total += count
        return cleaned, total

    def clean_blocks(self, blocks: Iterable[bytes]) -> Iterator[Cleaned]:
        """Do as `clean` does to the joined blocks, while holding a few megabytes at most.

        Yields pieces of the result, each with a number of replacements. The pieces are not cut where the
        blocks were, and may be empty.
        """
        pieces: Iterator[Cleaned] = ((block, 0) for block in blocks)
        if self._rules:
            pieces = edit_stream(pieces, self._rule_edits)
        if self._known:
            pieces = edit_stream(pieces, self._known_edits, MARGIN + self._known.longest)
        return pieces

    def clean_text(self, text: str) -> str:
        cleaned, count = self.clean(text.encode(errors="surrogatepass"))
        return cleaned.decode(errors="surrogatepass") if count else text

    def fingerprints_in(self, data: bytes) -> bool:
        """Tell whether `data` holds a known secret. Stops at the first, and runs no rules."""
        return bool(self._known) and any(self._known.occurrences(data))

    def _rule_edits(self, data: bytes) -> list[Edit]:
        if not self._rules:
            return []
        return [(start, end, marker(kind)) for start, end, kind in spans(data, self._version)]

    def _known_edits(self, data: bytes) -> list[Edit]:
        if not self._known:
            return []
        occurrences = list(self._known.occurrences(data))
        return json_safe_edits(data, occurrences) if occurrences else []
