"""Finding secrets and replacing them with markers, before anything is hashed. See docs/redaction.md."""

from lattice.redaction.cleaner import Cleaner
from lattice.redaction.known import fingerprints
from lattice.redaction.markers import matches_around_markers
from lattice.redaction.rules import ID_RULES_VERSION, spans

__all__ = ["ID_RULES_VERSION", "Cleaner", "fingerprints", "matches_around_markers", "spans"]
