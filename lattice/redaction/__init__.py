"""Finding secrets and replacing them with markers, before anything is hashed. See docs/redaction.md.

Start at `redactor`, the entry point, and `rules`, which lists the rules and the modules that hold them.
`known` finds the secrets that the user has named. `values`, `literals` and `shell` read strings and command
lines at any depth of JSON escaping, and `heuristics` guesses whether a string is a secret.
"""

from lattice.redaction.known import fingerprints
from lattice.redaction.markers import matches_around_markers
from lattice.redaction.redactor import Redactor
from lattice.redaction.rules import ID_RULES_VERSION, spans
from lattice.redaction.streaming import StreamRedactor

__all__ = [
    "ID_RULES_VERSION",
    "Redactor",
    "StreamRedactor",
    "fingerprints",
    "matches_around_markers",
    "spans",
]
