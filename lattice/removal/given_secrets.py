"""What the text given to `redact` stands for: a secret on each line, or one of several lines."""

import re

from lattice.errors import InvalidArgument
from lattice.redaction import Redactor, fingerprints
from lattice.redaction.known import SHORTEST_SECRET
from objects_format.ledgers import Fingerprint

_KEY_ARMOUR = rb"-----(?:BEGIN|END) [A-Z0-9 ]+-----"
_BOM = "\ufeff".encode()


class GivenSecrets:
    """Both readings are removed, since the lines may stand together in one place and apart in another."""

    def __init__(self, given: bytes | str, known: frozenset[Fingerprint]) -> None:
        data = given.encode(errors="surrogateescape") if isinstance(given, str) else given
        data = data.removeprefix(_BOM)
        if not data.strip():
            raise InvalidArgument(
                "The secret is empty.", "Pipe it to standard input, or type it at the prompt."
            )
        rows = data.strip().splitlines()
        self._lines = {
            number: line.strip()
            for number, line in enumerate(data.splitlines(), 1)
            if line.strip() and not (len(rows) > 1 and re.fullmatch(_KEY_ARMOUR, line.strip()))
        }
        self._wholes = {b"\n".join(rows), b"\r\n".join(rows), data.strip()}
        sought = self._wholes | {line for line in self._lines.values() if len(line) >= SHORTEST_SECRET}
        self._unseen = sought
        self.fingerprints = known.union(
            *(fingerprints(text) for text in sought if not _is_known(text, known))
        )
        self._finders = {text: Redactor(False, fingerprints(text)) for text in sought}

    def look_in(self, data: bytes) -> None:
        self._unseen = {text for text in self._unseen if not self._finders[text].fingerprints_in(data)}

    def missing_lines(self) -> list[int]:
        """The numbers of the lines that were nowhere, once all of history has been looked in."""
        if self._wholes - self._unseen:
            return []
        for number, line in self._lines.items():
            if len(line) < SHORTEST_SECRET and not self._is_part_of_a_key():
                raise InvalidArgument(
                    f"Line {number} has {len(line)} bytes, and could be guessed from its fingerprint.",
                    f"Give at least {SHORTEST_SECRET} bytes on each line. Nothing was removed.",
                )
        return [number for number, line in self._lines.items() if line in self._unseen]

    def _is_part_of_a_key(self) -> bool:
        """The last line of a PEM key may be of any length."""
        return any(re.match(_KEY_ARMOUR, whole) for whole in self._wholes)


def _is_known(secret: bytes, known: frozenset[Fingerprint]) -> bool:
    """Salts are random, so only the secret itself can tell whether it is listed already."""
    return Redactor(False, (each for each in known if each.length == len(secret))).fingerprints_in(secret)
